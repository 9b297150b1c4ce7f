#include <fmt/format.h>

#include <algorithm>

#include "analysis/explain/drawings.h"
#include "analysis/explain/reports.h"
#include "analysis/explain/wording.h"
#include "sim/base/enum_names.h"
#include "sim/onnx/write/writer.h"
#include "support/text/escape.h"

namespace fakenpu::explainer {
namespace {

// Longer tables make a browser slow, and --json has the rest.
constexpr std::size_t steps_listed_max = 2000;
constexpr std::size_t nodes_listed_max = 20'000;
constexpr std::size_t lines_listed_max = 50;
constexpr std::size_t printed_weight_bytes_max = 4096;

constexpr std::string_view head = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { margin: 0; background: #f1f4f8; color: #0f172a; font: 14px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
main { max-width: 1042px; margin: auto; padding: 20px }
h1 { margin: 0; font-size: 22px }
h2 { margin: 0 0 10px; font-size: 15px }
h3 { margin: 14px 0 4px; font-size: 13px }
p { margin: 4px 0 }
section, .tiles div { background: #fff; border: 1px solid #dde3ec; border-radius: 10px }
section { margin-top: 12px; padding: 14px 20px; min-width: 0 }
.bad { background: #fef2f2; border-color: #fca5a5 }
.bad h2, .failed { color: #b91c1c }
.note, h2 small, th { color: #5b6b82; font-size: 12px; font-weight: normal }
.tiles { display: flex; flex-wrap: wrap; gap: 12px; margin-top: 12px }
.tiles div { flex: 1 0 100px; padding: 8px 20px; color: #5b6b82 }
.tiles b { display: block; color: #0f172a; font-size: 22px }
.pair { display: flex; flex-wrap: wrap; gap: 0 12px }
.pair section { flex: 1 1 auto }
.pair section + section { flex: 3 1 380px }
.pair svg { display: block; margin: auto }
.chip { padding: 1px 8px; border-radius: 10px; color: #fff; font-size: 12px; white-space: nowrap }
table { width: 100%; border-collapse: collapse }
th, td { padding: 4px 16px 4px 0; text-align: left; vertical-align: top }
td, details { border-top: 1px solid #edf1f6 }
th, .tight { white-space: nowrap }
.tight { width: 1% }
summary { padding: 5px 0; cursor: pointer }
summary b { display: inline-block; min-width: 72px }
summary .note { float: right }
details > div { margin: 0 0 10px 16px; scroll-margin-top: 40px }
pre { margin: 0; overflow-x: auto; font: 12px/1.5 ui-monospace, monospace }
ul { margin: 4px 0; padding-left: 18px; font-size: 13px }
.drawing { overflow-x: auto }
.drawing + .drawing { margin-top: 8px }
text { fill: #0f172a; font-size: 12px; text-anchor: middle }
.lane { text-anchor: start }
.lane, .strong { font-weight: 600 }
.small { fill: #334155; font-size: 11px }
.edge { fill: none; stroke: #64748b }
.crossing { stroke-dasharray: 4 3 }
.retry { fill: #d97706; color: #d97706 }
.fallback { fill: #dc2626; color: #dc2626 }
a:hover rect { stroke-width: 2 }
</style>)";

std::size_t weight_bytes(const Model& model) {
  std::size_t bytes = 0;
  for (const Value& value : model.values) bytes += value.initializer.bytes().size();
  for (const Node& node : model.nodes) {
    if (const auto* constant = node.attribute<Tensor>("value")) bytes += constant->bytes().size();
  }
  return bytes;
}

class Page {
 public:
  Page(const Explanation& explanation, const Scenario& scenario)
      : it_(explanation), scenario_(scenario), first_refusal_(explanation.nodes.size()) {
    // A refusal by a device of lower priority than the chosen one did not affect the plan.
    std::vector<bool> displaced(it_.nodes.size());
    for (const Explanation::Cause& cause : it_.causes) {
      for (const std::size_t node : cause.nodes) displaced[node] = true;
    }
    for (const Explanation::Refused& refused : it_.refusals) {
      if (displaced[refused.node] && first_refusal_[refused.node] == nullptr) first_refusal_[refused.node] = &refused;
    }
  }

  std::string write(std::string_view title) && {
    html_ = head;
    add("<title>{0}</title></head><body><main><h1>{0}</h1>", title);
    add("<p class=\"note\">fakenpu · target {} · heuristic {}{}</p>", it_.target, scenario_.heuristic,
        scenario_.options.bounds.empty() ? "" : " · bounds " + scenario_.options.bounds);
    verdict();
    if (!it_.steps.empty()) partition();
    small_model();
    fixes();
    causes();
    timelines();
    steps();
    return std::move(html_) + "</main></body></html>\n";
  }

 private:
  // The markup is ours; every argument is escaped.
  template <class... Arguments>
  void add(std::string_view markup, const Arguments&... arguments) {
    const auto format = [&](const auto&... texts) { return fmt::vformat(markup, fmt::make_format_args(texts...)); };
    html_ += format(escape_markup(fmt::to_string(arguments))...);
  }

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
    add("<div class=\"tiles\"><div><b>{}</b>{}</div><div><b>{}</b>nodes to run</div><div><b>{}</b>offloaded</div>",
        it_.steps.size(), it_.steps.size() == 1 ? "step" : "steps", it_.nodes.size(),
        percent_text(it_.offload_percent()));
    add("<div><b>{}</b>between steps</div><div><b>{}</b>folded</div></div>", to_string(crossing), it_.folded.size());
    add("<section><h2>Partition <small>in run order; a wider step has more nodes, and a click opens it</small></h2>");
    html_ += draw_steps(it_) + "</section>\n";
  }

  void small_model() {
    const std::string drawing = draw_nodes(it_);
    if (drawing.empty()) return;
    add("<div class=\"pair\"><section><h2>Nodes <small>dashes cross a boundary</small></h2>");
    html_ += drawing + "</section>";
    if (weight_bytes(scenario_.model) <= printed_weight_bytes_max) {
      if (const auto text = to_onnx_text(scenario_.model)) add("<section><h2>Model</h2><pre>{}</pre></section>", *text);
    }
    add("</div>\n");
  }

  void fixes() {
    if (it_.fixes.empty()) return;
    add("<section><h2>Fixes <small>best first, each verified by planning again</small></h2><table>"
        "<tr><th>Steps after<th>Offloaded after<th>Change");
    for (const Explanation::Fix& fix : it_.fixes) {
      add(R"(<tr><td class="tight">{}<td class="tight">{}<td>{})", fix.steps_after, percent_text(fix.offload_after),
          fix.change);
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
    html_ += draw_timeline(it_, timeline.trace) + "<ul>";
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
      add("<tr><td>{}<td>{}<td>{}<td>", node.name, node.op, output ? to_string(program.facts[output]) : "");
      if (const Explanation::Refused* refused = first_refusal_[step.nodes[i]]) {
        add("{}: {}", it_.devices[refused->device].name, refused->refusal.reason);
      }
    }
    add("</table>");
    rest(step.nodes.size(), shown);
  }

  const Explanation& it_;
  const Scenario& scenario_;
  std::vector<const Explanation::Refused*> first_refusal_;  // by node
  std::size_t nodes_listed_ = 0;
  std::string html_;
};

}  // namespace

std::string to_html(const Explanation& explanation, const Scenario& scenario, std::string_view title) {
  return Page(explanation, scenario).write(title);
}

}  // namespace fakenpu::explainer
