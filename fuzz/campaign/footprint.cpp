#include "fuzz/campaign/footprint.h"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>

#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

// Any operator of a list can take the place of another, and is exact on any kernel.
constexpr auto unary_swaps = std::to_array<std::string_view>({"Relu", "Neg", "Abs", "Identity", "Floor", "Ceil"});
constexpr auto binary_swaps = std::to_array<std::string_view>({"Add", "Sub", "Mul", "Max", "Min", "Sum"});

// Devices treat the new operator as they did the old. A `corrupt` fault stays with the old, since it is the bug.
Scenario swapped(Scenario scenario, const std::string& from, const std::string& to) {
  const auto swap = [&](std::string& op) {
    if (op == from || op == to) op = op == from ? to : from;
  };
  for (Node& node : scenario.model.nodes) {
    if (node.domain.empty()) swap(node.op);
  }
  for (Profile& device : scenario.devices) {
    for (OpRule& rule : device.ops) swap(rule.op);
    std::ranges::for_each(device.except, swap);
    for (Fault& fault : device.faults) {
      if (fault.kind != FaultKind::corrupt) swap(fault.op);
    }
  }
  return scenario;
}

std::size_t corrupting_any_operator(const Scenario& scenario) {
  std::size_t count = 0;
  for (const Profile& device : scenario.devices) {
    for (const Fault& fault : device.faults) count += fault.kind == FaultKind::corrupt && fault.op.empty() ? 1 : 0;
  }
  return count;
}

}  // namespace

Footprint footprint_of(const Scenario& scenario) {
  const std::vector<NodeId> nodes = nested_nodes(scenario.model);
  std::set<std::string> operators;
  for (const NodeId id : nodes) operators.insert(qualified_op(scenario.model.nodes[id]));
  return {{operators.begin(), operators.end()}, nodes.size()};
}

bool can_explain(const Footprint& cause, const Footprint& scenario) {
  return std::ranges::includes(scenario.operators, cause.operators) && (cause.nodes <= 1 || scenario.nodes > 1);
}

Footprint needs_of(const Scenario& shrunk, std::span<const Footprint> other_causes, const TrySwap& try_swap) {
  const Footprint whole = footprint_of(shrunk);
  const auto is_replaceable = [&](const std::string& op) {
    const auto& swaps = std::ranges::contains(unary_swaps, op) ? unary_swaps : binary_swaps;
    if (!std::ranges::contains(swaps, op)) return false;
    std::vector<SwapResult> results;
    for (const std::string_view name : swaps) {
      const std::string other(name);
      if (std::ranges::contains(whole.operators, other)) continue;
      const Scenario variant = swapped(shrunk, op, other);
      if (keeps_its_cause(variant, shrunk, other_causes)) results.push_back(try_swap(variant, other));
    }
    // One other failing operator may be a second bug, and one that passes may only hide the wrong value.
    const auto failures = std::ranges::count(results, SwapResult::fails);
    return failures >= 2 && failures > std::ranges::count(results, SwapResult::passes);
  };
  Footprint needs = whole;
  std::erase_if(needs.operators, is_replaceable);
  return needs;
}

bool keeps_its_cause(const Scenario& candidate, const Scenario& original, std::span<const Footprint> other_causes) {
  if (corrupting_any_operator(candidate) > corrupting_any_operator(original)) return false;
  const Footprint footprint = footprint_of(candidate);
  return std::ranges::none_of(other_causes, [&](const Footprint& cause) { return can_explain(cause, footprint); });
}

}  // namespace fakenpu
