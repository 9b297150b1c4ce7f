#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/explain/analysis.h"

namespace fakenpu::explainer {
namespace {

class OtherCauses {
 public:
  OtherCauses(const Explanation& explanation, const Scenario& scenario)
      : it_(explanation), scenario_(scenario), planning_(*explanation.planning) {
    for (const Step& step : planning_.plan.steps) {
      for (const NodeId node : step.nodes) planned_on_[node] = step.device;
    }
    for (const DeviceId device : planning_.claims.ranking) {
      if (it_.devices[device.index()].accelerates) accelerators_.push_back(device);
    }
  }

  Explanation::Cause cause_of(const Explanation::Node& node) const {
    const std::size_t host = scenario_.devices.size();
    if (accelerators_.empty()) {
      if (scenario_.provider.empty() && (it_.target == "native" || host > 0))
        return {host, "devices", "no accelerator is in use"};
      return {it_.devices.size() - 1, "target", fmt::format("{} leaves {} on the CPU", it_.target, node.op)};
    }
    const Claims& claims = planning_.claims;
    if (!node.id || !was_asked_about(claims, node.id))
      return {accelerators_[0].index(), "target", fmt::format("{} adds or keeps this {}", it_.target, node.op)};
    const auto taker = std::ranges::find_if(accelerators_, [&](DeviceId id) { return !claims.refusal(id, node.id); });
    if (taker == accelerators_.end()) {
      const Refusal& refusal = *claims.refusal(accelerators_[0], node.id);
      return {accelerators_[0].index(), refusal.rule, refusal.reason};
    }
    const std::size_t device = taker->index();
    const auto planned = planned_on_.find(node.id);
    if (planned != planned_on_.end() && it_.devices[planned->second.index()].accelerates) {
      if (it_.target == "native") return {planned->second.index(), "compile", "its step fails to compile"};
      return {device, "target", fmt::format("the profile takes {}, but {} leaves it on the CPU", node.op, it_.target)};
    }
    if (it_.devices[it_.steps[node.step].device].cost->compute <= it_.devices[device].cost->compute)
      return {device, "cost", "by the profile's costs, it computes no faster than the CPU"};
    return {device, "heuristic",
            fmt::format("it takes the node, but the heuristic \"{}\" chose the CPU", scenario_.heuristic)};
  }

 private:
  const Explanation& it_;
  const Scenario& scenario_;
  const Planning& planning_;
  std::map<NodeId, DeviceId> planned_on_;
  std::vector<DeviceId> accelerators_;
};

}  // namespace

void add_other_causes(Explanation& explanation, const Scenario& scenario) {
  std::vector<bool> has_cause(explanation.nodes.size());
  for (const Explanation::Cause& cause : explanation.causes) {
    for (const std::size_t node : cause.nodes) has_cause[node] = true;
  }
  std::optional<OtherCauses> others;
  std::map<std::tuple<std::size_t, std::string, std::string>, std::size_t> positions;
  for (const Explanation::Step& step : explanation.steps) {
    if (explanation.devices[step.device].accelerates) continue;
    for (const std::size_t node : step.nodes) {
      if (has_cause[node]) continue;
      if (!others) others.emplace(explanation, scenario);
      const Explanation::Cause cause = others->cause_of(explanation.nodes[node]);
      const auto [entry, is_new] =
          positions.try_emplace({cause.device, cause.rule, cause.summary}, explanation.causes.size());
      if (is_new) explanation.causes.push_back(cause);
      explanation.causes[entry->second].nodes.push_back(node);
    }
  }
}

}  // namespace fakenpu::explainer
