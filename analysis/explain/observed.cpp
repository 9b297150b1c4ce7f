#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "analysis/explain/analysis.h"
#include "fuzz/targets/ort/steps.h"

namespace fakenpu::explainer {
namespace {

// ONNX Runtime lists them in the order of the graph, so each takes the name of the first part that is left with its
// operator. One that our own plan has on the same device is preferred.
void name_parts(std::vector<PlacedStep>& steps, const Planning& planning, const Expansion& expansion,
                std::span<const Profile> devices) {
  const Model& model = planning.program.model;
  std::map<NodeId, std::string_view> planned_on;
  for (const Step& step : planning.plan.steps) {
    for (const NodeId node : step.nodes)
      planned_on[node] = step.device.index() < devices.size() ? devices[step.device.index()].name : host_name;
  }
  std::map<std::string_view, std::deque<NodeId>> left;
  for (const auto& [node, parts] : expansion.parts) {
    for (const NodeId part : parts) left[model.nodes[part].op].push_back(part);
  }
  std::set<std::string_view> known;
  for (const NodeId id : model.nodes.ids()) known.insert(label(model, id));
  for (PlacedStep& step : steps) {
    for (std::size_t i = 0; i < step.nodes.size(); ++i) {
      const auto with_op = left.find(step.ops[i]);
      if (known.contains(step.nodes[i]) || with_op == left.end() || with_op->second.empty()) continue;
      std::deque<NodeId>& parts = with_op->second;
      auto part = std::ranges::find(parts, step.device, [&](NodeId id) { return planned_on[id]; });
      if (part == parts.end()) part = parts.begin();
      step.nodes[i] = model.nodes[*part].name;
      parts.erase(part);
    }
  }
}

}  // namespace

std::vector<PlacedStep> in_planned_graph(std::vector<PlacedStep> steps, const Planning& planning,
                                         const std::optional<Expansion>& expansion, std::span<const Profile> devices) {
  for (PlacedStep& step : steps) step.ops.resize(step.nodes.size());  // a target need not give them
  if (expansion) name_parts(steps, planning, *expansion, devices);
  std::vector<PlacedStep> apart;
  for (PlacedStep& step : steps) {
    if (step.device != host_name) {
      apart.push_back(std::move(step));
      continue;
    }
    for (std::size_t i = 0; i < step.nodes.size(); ++i) apart.push_back({step.device, {step.nodes[i]}, {step.ops[i]}});
  }
  return in_run_order(planning.program.model, std::move(apart), /*joins_all=*/false);
}

}  // namespace fakenpu::explainer
