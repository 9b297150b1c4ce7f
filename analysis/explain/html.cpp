#include <fmt/format.h>

#include <algorithm>

#include "analysis/explain/drawings.h"
#include "analysis/explain/markup.h"
#include "analysis/explain/reports.h"
#include "analysis/explain/wording.h"
#include "sim/base/enum_names.h"
#include "sim/onnx/write/writer.h"

namespace fakenpu::explainer {
namespace {

// Longer tables make a browser slow, and --json has the rest.
constexpr std::size_t steps_listed_max = 2000;
constexpr std::size_t nodes_listed_max = 20'000;
constexpr std::size_t lines_listed_max = 50;
constexpr std::size_t printed_weight_bytes_max = 4096;

std::size_t weight_bytes(const Model& model) {
  std::size_t bytes = 0;
  for (const Value& value : model.values) bytes += value.initializer.bytes().size();
  for (const Node& node : model.nodes) {
    if (const auto* constant = node.attribute<Tensor>("value")) bytes += constant->bytes().size();
  }
  return bytes;
}

class Page : Markup {
 public:
  Page(const Explanation& explanation, const Scenario& scenario, std::string_view title)
      : Markup(title),
        it_(explanation),
        scenario_(scenario),
        names_(explanation.planning->program),
        first_refusal_(explanation.nodes.size()) {
    // A refusal by a device of lower priority than the chosen one did not affect the plan.
    std::vector<bool> displaced(it_.nodes.size());
    for (const Explanation::Cause& cause : it_.causes) {
      for (const std::size_t node : cause.nodes) displaced[node] = true;
    }
    for (const Explanation::Refused& refused : it_.refusals) {
      if (displaced[refused.node] && first_refusal_[refused.node] == nullptr) first_refusal_[refused.node] = &refused;
    }
  }

  std::string write() && {
    add("<p class=\"note\">fakenpu · target {} · heuristic {}{}</p>", it_.target, scenario_.heuristic,
        scenario_.options.bounds.empty() ? "" : " · bounds " + scenario_.options.bounds);
    if (const std::string graph = graph_of(it_); !graph.empty()) add("<p class=\"note\">{}</p>", graph);
    verdict();
    if (!it_.steps.empty()) partition();
    small_model();
    fixes();
    causes();
    timelines();
    steps();
    return std::move(*this).finish();
  }

 private:
  void chip(std::size_t device) {
    add(R"(<span class="chip" style="background:{}">{}</span>)", colour_of(it_, device).strong,
        it_.devices[device].name);
  }

  void rest(std::size_t count, std::size_t shown) {
    if (count > shown) add("<p class=\"note\">... and {} more</p>", count - shown);
  }

  void verdict() {
    if (const auto& finding = scenario_.finding) {
      add("<section class=\"bad\"><h2>Finding: {}</h2><p>{}</p>", finding->property, finding->message);
      if (!finding->grouping.empty()) add("<h3>The heuristic's groups</h3>");
      for (const std::string& group : finding->grouping) add("<pre>{}</pre>", group);
      add("</section>");
    }
    if (it_.error) {
      add("<section class=\"bad\"><h2>{}</h2><p>{}</p></section>", name_of(it_.error->status), it_.error->message);
    }
  }

  void partition() {
    Explanation::Bytes crossing;
    for (const Explanation::Boundary& edge : it_.boundaries) {
      crossing = {crossing.known + edge.bytes.known, crossing.unbounded || edge.bytes.unbounded};
    }
    add("<div class=\"tiles\"><div><b>{}</b>{}</div><div><b>{}</b>of the work offloaded</div>", it_.steps.size(),
        it_.steps.size() == 1 ? "step" : "steps", percent_text(it_.offload_work_percent()));
    add("<div><b>{}</b>of {} offloaded</div>", percent_text(it_.offload_percent()), counted(it_.figures.nodes, "node"));
    if (const std::string speed = speed_of(it_.figures); !speed.empty()) {
      add(R"(<div title="{}"><b class="{}">{}</b>the time of the CPU alone</div>)", speed,
          it_.figures.beats_cpu() ? "" : "failed", time_text(it_.figures));
    }
    add("<div><b>{}</b>between steps</div><div><b>{}</b>folded</div></div>", to_string(crossing), it_.folded.size());
    add("<section><h2>Partition <small>in run order; a wider step has more nodes, and a click opens it</small></h2>");
    append(draw_steps(it_) + "</section>\n");
  }

  void small_model() {
    const std::string drawing = draw_nodes(it_);
    if (drawing.empty()) return;
    add("<div class=\"pair\"><section><h2>Nodes <small>dashes cross a boundary</small></h2>");
    append(drawing + "</section>");
    if (weight_bytes(scenario_.model) <= printed_weight_bytes_max) {
      if (const auto text = to_onnx_text(scenario_.model)) add("<section><h2>Model</h2><pre>{}</pre></section>", *text);
    }
    add("</div>\n");
  }

  void fixes() {
    if (it_.fixes.empty()) return;
    add("<section class=\"wide\"><h2>Fixes <small>best first; each was planned again, and a verified one has also run "
        "against the original</small></h2><table><tr><th>Kind<th class=\"number\">Steps<th class=\"number\">Work "
        "offloaded<th class=\"number\">Time<th>Change");
    for (const Explanation::Fix& fix : it_.fixes) {
      add(R"(<tr><td class="tight">{})", name_of(fix.kind));
      for (const std::string& figure :
           {fmt::to_string(fix.after.steps), percent_text(fix.after.work_percent()), time_text(fix.after)})
        add(R"(<td class="tight number">{})", figure);
      add("<td>{}", fix.change);
      if (!fix.model) continue;
      add(R"(<div class="note"><span class="{}">{}</span>: {}</div>)", fix.is_verified ? "verified" : "failed",
          standing_of(fix), fix.check);
    }
    add("</table></section>\n");
  }

  void causes() {
    if (it_.causes.empty()) return;
    add("<section><h2>Refusals <small>by root cause</small></h2>");
    for (std::size_t i = 0; i < std::min(it_.causes.size(), lines_listed_max); ++i) {
      const Explanation::Cause& cause = it_.causes[i];
      add("<details><summary><span class=\"note\">rule: {}</span><b>{}</b> ", cause.rule,
          counted(cause.nodes.size(), "node"));
      chip(cause.device);
      add(" {}</summary><div>", cause.summary);
      for (std::size_t k = 0; k < std::min(cause.nodes.size(), lines_listed_max); ++k) {
        add("{}{}", k == 0 ? "" : ", ", it_.nodes[cause.nodes[k]].name);
      }
      rest(cause.nodes.size(), lines_listed_max);
      add("</div></details>\n");
    }
    rest(it_.causes.size(), lines_listed_max);
    add("</section>\n");
  }

  void timelines() {
    if (it_.timelines.empty()) return;
    add("<section><h2>Timeline <small>driver calls in order, wider the more simulated time they take; "
        "<span class=\"retry\">◆</span> retry, <span class=\"fallback\">◆</span> fallback</small></h2>");
    for (std::size_t i = 0; i < std::min(it_.timelines.size(), lines_listed_max); ++i) timeline(it_.timelines[i]);
    rest(it_.timelines.size(), lines_listed_max);
    add("</section>\n");
  }

  void timeline(const Explanation::Timeline& timeline) {
    add("<h3>{}: {}</h3>", timeline.title, name_of(timeline.error ? timeline.error->status : Status::ok));
    if (timeline.error) add("<p class=\"failed\">{}</p>", timeline.error->message);
    if (timeline.trace.empty()) return;
    append(draw_timeline(it_, timeline.trace) + "<ul>");
    std::size_t count = 0;
    for (const Event& event : timeline.trace) {
      // A retry says what the call before it lacked.
      if (event.cause.empty() || (event.status == DriverStatus::too_small && event.kind != EventKind::retry)) continue;
      if (++count <= lines_listed_max) add("<li>{}", describe(it_, event));
    }
    add("</ul>");
    rest(count, lines_listed_max);
  }

  void steps() {
    if (it_.steps.empty()) return;
    add("<section><h2>Steps</h2>");
    auto boundary = it_.boundaries.begin();  // they are in the order of the steps that they lead to
    for (std::size_t i = 0; i < std::min(it_.steps.size(), steps_listed_max); ++i) {
      const Explanation::Step& step = it_.steps[i];
      add("<details><summary><span class=\"note\">in {}, out {}</span><b>step {}</b> ", to_string(step.bytes_in),
          to_string(step.bytes_out), i + 1);
      chip(step.device);
      add(" {}: {}</summary><div id=\"step-{}\">", counted(step.nodes.size(), "node"), contents_of(it_, step), i + 1);
      if (!step.inside.empty()) add("<p>In the {}.</p>", step.inside);
      if (step.split_from != Explanation::none)
        add("<p>Apart from step {}: {}</p>", step.split_from + 1, split_of(it_, step));
      for (; boundary != it_.boundaries.end() && boundary->to == i; ++boundary) {
        add("<p>From step {0}: {2}{3} ({1})</p>", boundary->from + 1, to_string(boundary->bytes), boundary->values[0],
            boundary->values.size() > 1 ? fmt::format(" and {} more", boundary->values.size() - 1) : "");
      }
      node_table(step);
      add("</div></details>\n");
    }
    rest(it_.steps.size(), steps_listed_max);
    add("</section>\n");
  }

  void node_table(const Explanation::Step& step) {
    const Program& program = it_.planning->program;
    const std::size_t shown = std::min(step.nodes.size(), nodes_listed_max - nodes_listed_);
    nodes_listed_ += shown;
    add("<table><tr><th>Node<th>Operator<th>Output<th>Refused by");
    for (std::size_t i = 0; i < shown; ++i) {
      const Explanation::Node& node = it_.nodes[step.nodes[i]];
      const bool has_output = node.id && !program.model.nodes[node.id].outputs.empty();
      const ValueId output = has_output ? program.model.nodes[node.id].outputs[0] : ValueId();
      add("<tr><td>{}<td>{}<td>{}<td>", node.name, node.op, output ? names_.of(output) : "");
      if (const Explanation::Refused* refused = first_refusal_[step.nodes[i]]) {
        add("{}: {}", it_.devices[refused->device].name, refused->refusal.reason);
      }
    }
    add("</table>");
    rest(step.nodes.size(), shown);
  }

  const Explanation& it_;
  const Scenario& scenario_;
  DimensionNames names_;
  std::vector<const Explanation::Refused*> first_refusal_;  // by node
  std::size_t nodes_listed_ = 0;
};

}  // namespace

std::string to_html(const Explanation& explanation, const Scenario& scenario, std::string_view title) {
  return Page(explanation, scenario, title).write();
}

}  // namespace fakenpu::explainer
