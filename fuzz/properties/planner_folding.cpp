#include <algorithm>
#include <vector>

#include "fuzz/properties/properties.h"
#include "sim/graph/walk.h"
#include "sim/passes/scopes.h"

// A node that should have been folded or dropped still gives right results, but splits a plan. These are the rules of
// "Folding" in docs/runtime.md.
namespace fakenpu::planner {
namespace {

bool draws_numbers(const Node& node) {
  return node.op.starts_with("Random") || node.is("Bernoulli") || node.is("Multinomial") ||
         (node.is("Dropout") && node.input(2));
}

bool must_stay(const Program& program, NodeId id) {
  const Node& node = program.model.nodes[id];
  const auto holds_it = [&](const std::vector<NodeId>& group) { return std::ranges::contains(group, id); };
  return node.op == "DequantizeLinear" || draws_numbers(node) || (!bodies(node).empty() && !node.is("If")) ||
         std::ranges::any_of(program.quantised_groups, holds_it);
}

bool is_decided(const Program& program, const Node& node) {
  const auto all = [&](const ValueIds& values, auto holds) {
    return std::ranges::all_of(values, [&](ValueId value) { return !value || holds(program.facts[value]); });
  };
  const auto is_fixed = [](const Facts& facts) { return facts.dtype != DType::undefined && facts.is_fixed(); };
  const auto has_fixed_elements = [](const Facts& facts) {
    return facts.elements && std::ranges::all_of(*facts.elements, &Dim::is_fixed);
  };
  const bool reads_shapes = node.is("Shape") || node.is("Size") || (node.domain == "ssd" && node.op.contains("Prior"));
  return all(node.outputs, is_fixed) && (all(node.inputs, [](const Facts& facts) { return facts.constant; }) ||
                                         (reads_shapes && all(node.inputs, is_fixed)) ||
                                         (node.outputs.size() == 1 && all(node.outputs, has_fixed_elements)));
}

bool should_be_gone(const Evidence& evidence, NodeId id) {
  const Program& program = evidence.planning->program;
  const Node& node = program.model.nodes[id];
  const bool folds = evidence.scenario.options.fold;
  if (node.is("If")) return folds && program.facts[node.inputs[0]].value.size() == 1 && bodies(node).size() > 1;
  const bool only_passes_on = node.is("Dropout") && node.outputs.size() == 1 && !node.input(2);
  if (only_passes_on && std::ranges::contains(program.model.main().nodes, id)) return true;
  return (folds || node.is("Constant")) && is_decided(program, node) && !must_stay(program, id) &&
         has_run(evidence, node);
}

}  // namespace

Judgement folds_as_due(const Evidence& evidence) {
  const Program& program = evidence.planning->program;
  if (program.facts.empty()) return std::nullopt;
  for (const NodeId id : program.folded) {
    if (!program.model.nodes[id].is("Constant") && (!evidence.scenario.options.fold || must_stay(program, id)))
      return broken("wrongly folded", "{} is folded, but must stay", describe(program.model, id));
  }
  for (const NodeId id : planned_nodes(program.model)) {
    if (should_be_gone(evidence, id))
      return broken("not folded", "{} is left in the plan, though its outcome is known", describe(program.model, id));
  }
  return std::nullopt;
}

}  // namespace fakenpu::planner
