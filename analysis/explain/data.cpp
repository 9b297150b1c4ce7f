#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/explain/reports.h"
#include "analysis/explain/wording.h"
#include "sim/base/enum_names.h"
#include "sim/base/text.h"
#include "support/text/escape.h"

// The forms that programs read: JSON, DOT and a scenario.
namespace fakenpu::explainer {
namespace {

template <class Items, class Convert>
Json array_of(const Items& items, const Convert& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push(convert(item));
  return array;
}

Json to_json(const Explanation::Bytes& bytes) {
  if (bytes.unbounded) return {};
  return bytes.known < 0x1p63 ? Json(static_cast<std::int64_t>(bytes.known)) : Json(bytes.known);
}

Json to_json(const Explanation::Fix& fix) {
  Json json = Json::object({{"kind", name_of(fix.kind)},
                            {"change", fix.change},
                            {"steps_after", fix.after.steps},
                            {"offload_percent_after", fix.after.node_percent()},
                            {"offload_work_percent_after", fix.after.work_percent()},
                            {"relative_time_after", fix.after.relative_time()},
                            {"verified", fix.is_verified}});
  if (fix.model) json.set("check", fix.check);
  if (fix.is_cut()) json.set("cut", Json::object({{"inputs", fix.cut_inputs}, {"outputs", fix.cut_outputs}}));
  return json;
}

// Graphviz reads both entities and backslashes in a label.
std::string dot_text(std::string_view text) {
  std::string escaped;
  for (const char c : escape_markup(printable(text))) escaped.append(c == '\\' ? 2 : 1, c);
  return escaped;
}

std::string dot_node(const Explanation& explanation, std::size_t position) {
  const Explanation::Node& node = explanation.nodes[position];
  return fmt::format("n{} [label=\"{}\\n{}\"];\n", position, dot_text(node.op), dot_text(shortened(node.name, 200)));
}

}  // namespace

Json summary_json(const Explanation& explanation) {
  Json json = Json::object({{"status", name_of(explanation.status())}, {"target", explanation.target}});
  if (explanation.error) json.set("message", explanation.error->message);
  json.set("graph", explanation.is_optimised ? "optimised" : "as_written");
  if (!explanation.obstacle.empty()) json.set("graph_obstacle", explanation.obstacle);
  json.set("offload_percent", explanation.offload_percent());
  json.set("offload_work_percent", explanation.offload_work_percent());
  const Figures& figures = explanation.figures;
  json.set("work", figures.work);
  json.set("relative_time", figures.relative_time());
  json.set("beats_cpu", figures.time ? Json(figures.beats_cpu()) : Json());
  return json;
}

Json to_json(const Explanation& explanation) {
  const auto device = [&](std::size_t position) { return Json(explanation.devices[position].name); };
  const auto names = [&](const std::vector<std::size_t>& nodes) {
    return array_of(nodes, [&](std::size_t node) { return explanation.nodes[node].name; });
  };
  Json splits = Json::array();
  for (std::size_t i = 0; i < explanation.steps.size(); ++i) {
    const Explanation::Step& step = explanation.steps[i];
    if (step.split_from == Explanation::none) continue;
    splits.push(Json::object({{"from", step.split_from}, {"to", i}, {"path", names(step.split_path)}}));
  }

  Json json = summary_json(explanation);
  json.set("steps", array_of(explanation.steps, [&](const Explanation::Step& step) {
             return Json::object({{"device", device(step.device)},
                                  {"nodes", names(step.nodes)},
                                  {"bytes_in", to_json(step.bytes_in)},
                                  {"bytes_out", to_json(step.bytes_out)},
                                  {"work", step.work}});
           }));
  json.set("boundaries", array_of(explanation.boundaries, [&](const Explanation::Boundary& edge) {
             return Json::object(
                 {{"from", edge.from}, {"to", edge.to}, {"values", edge.values}, {"bytes", to_json(edge.bytes)}});
           }));
  json.set("splits", std::move(splits));
  json.set("folded", explanation.folded);
  json.set("optimised_away", explanation.optimised_away);
  json.set("expanded", array_of(explanation.expanded, [](const Explanation::Node& node) { return node.name; }));
  json.set("refusals", array_of(explanation.refusals, [&](const Explanation::Refused& refused) {
             return Json::object({{"node", explanation.nodes[refused.node].name},
                                  {"op", explanation.nodes[refused.node].op},
                                  {"device", device(refused.device)},
                                  {"rule", refused.refusal.rule},
                                  {"reason", refused.refusal.reason}});
           }));
  json.set("causes", array_of(explanation.causes, [&](const Explanation::Cause& cause) {
             return Json::object({{"device", device(cause.device)},
                                  {"rule", cause.rule},
                                  {"cause", cause.summary},
                                  {"nodes", names(cause.nodes)}});
           }));
  json.set("fixes", array_of(explanation.fixes, [](const Explanation::Fix& fix) { return to_json(fix); }));
  json.set("partition_seconds", explanation.partition_seconds);
  return json;
}

std::string to_dot(const Explanation& explanation) {
  std::string dot =
      "digraph plan {\n"
      "  graph [fontname=Helvetica, labeljust=l];\n"
      "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica];\n";
  for (std::size_t i = 0; i < explanation.steps.size(); ++i) {
    const Explanation::Step& step = explanation.steps[i];
    const Colour colour = colour_of(explanation, step.device);
    dot += fmt::format("  subgraph cluster_{0} {{\n    label=\"step {0}: {1}\";\n", i + 1,
                       dot_text(explanation.devices[step.device].name));
    dot += fmt::format("    style=\"rounded,filled\"; color=\"{}\"; fillcolor=\"{}\";\n", colour.strong, colour.light);
    for (const std::size_t node : step.nodes) dot += "    " + dot_node(explanation, node);
    dot += "  }\n";
  }
  for (std::size_t i = 0; i < explanation.nodes.size(); ++i) {
    if (explanation.nodes[i].step == Explanation::none) dot += "  " + dot_node(explanation, i);
    for (const std::size_t read : explanation.nodes[i].reads) dot += fmt::format("  n{} -> n{};\n", read, i);
  }
  return dot + "}\n";
}

Scenario with_expectations(Scenario scenario, const Explanation& explanation) {
  scenario.finding.reset();
  scenario.expect = {.status = explanation.status()};
  if (explanation.error) {
    scenario.runs.clear();
    return scenario;
  }
  PrepareExpectation& expect = scenario.expect;
  // A user's provider is no device of the file, so the file cannot name it.
  const std::size_t own_devices = scenario.devices.size() + 1;
  for (std::size_t i = 0; i < own_devices; ++i) {
    expect.steps[explanation.devices[i].name] = static_cast<int>(explanation.devices[i].steps);
  }
  // Nodes can share a name, and one entry cannot put them on two devices.
  std::set<std::string> ambiguous;
  for (const Explanation::Node& node : explanation.nodes) {
    if (!node.id || node.step == Explanation::none || explanation.steps[node.step].device >= own_devices) continue;
    const std::string& device = explanation.devices[explanation.steps[node.step].device].name;
    if (expect.placement.try_emplace(node.name, device).first->second != device) ambiguous.insert(node.name);
  }
  for (const std::string& name : ambiguous) expect.placement.erase(name);
  expect.folded = explanation.folded;
  return scenario;
}

}  // namespace fakenpu::explainer
