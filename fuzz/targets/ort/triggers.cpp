#include "fuzz/targets/ort/triggers.h"

#include <algorithm>

#include "fuzz/targets/ort/setup.h"
#include "sim/graph/walk.h"
#include "sim/passes/fold.h"
#include "sim/passes/inputs.h"

namespace fakenpu {
namespace {

std::ptrdiff_t device_memories(const Scenario& scenario) {
  return std::ranges::count(devices_in_order(scenario), true, &Profile::device_memory);
}

bool overrides_shared_initializer(const Scenario& scenario) {
  const Model& model = scenario.model;
  return std::ranges::any_of(model.main().inputs, [&](ValueId input) {
    const auto reads_it = [&](const Node& node) { return std::ranges::contains(node.inputs, input); };
    const auto gives_it = [&](const Run& run) {
      return std::ranges::contains(run.inputs, model.values[input].name, &Input::name);
    };
    return model.values[input].initializer && std::ranges::any_of(scenario.runs, gives_it) &&
           std::ranges::count_if(model.nodes, reads_it) >= 2;
  });
}

// What is known of each value once constants are folded, as the optimiser folds them.
ValueFacts folded_facts(const Model& model) {
  Symbols symbols;
  Program program{.model = model};
  const auto inputs = input_facts(model, "", symbols);
  if (inputs && infer_and_fold(program, *inputs, symbols, true, BuiltinOperators())) return std::move(program.facts);
  return ValueFacts(model.values.size());
}

bool has_empty_constant_operand(const Model& model) {
  const ValueFacts facts = folded_facts(model);
  const auto is_empty_constant = [&](ValueId value) {
    return facts[value].constant && facts[value].dims && std::ranges::contains(*facts[value].dims, Dim::fixed(0));
  };
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    return (node.is("Add") || node.is("Sub") || node.is("Mul") || node.is("Div")) &&
           std::ranges::any_of(node.inputs, is_empty_constant);
  });
}

}  // namespace

bool has_trigger(const Scenario& scenario, Trigger trigger) {
  switch (trigger) {
    case Trigger::two_device_memories:
      return device_memories(scenario) >= 2;
    case Trigger::control_flow:
      return scenario.model.graphs.size() > 1;
    case Trigger::overridden_initializer:
      return device_memories(scenario) >= 1 && overrides_shared_initializer(scenario);
    case Trigger::empty_constant_operand:
      return scenario.optimize && has_empty_constant_operand(scenario.model);
  }
  return false;
}

}  // namespace fakenpu
