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

// ONNX Runtime keeps a constant of this size outside the graph's own description.
bool is_large(const Tensor& constant) { return constant.bytes().size() >= 128; }

bool has_large_constant_in_constant_if(const Model& model) {
  const ValueFacts facts = folded_facts(model);
  const auto is_large_constant = [&](ValueId value) {
    return value && (is_large(model.values[value].initializer) || is_large(facts[value].value));
  };
  const auto makes_one = [&](NodeId id) { return std::ranges::any_of(model.nodes[id].outputs, is_large_constant); };
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    if (!node.is("If") || !facts[node.inputs[0]].constant) return false;
    return std::ranges::any_of(bodies(node), [&](GraphId body) {
      return std::ranges::any_of(model.graphs[body].initializers, is_large_constant) ||
             std::ranges::any_of(nested_nodes(model, body), makes_one);
    });
  });
}

bool omits_an_output(const Node& node) { return std::ranges::contains(node.outputs, ValueId()); }

bool has_transposed_pad_with_axes(const Model& model) {
  IdVector<ValueId, bool> transposed(model.values.size());
  for (const NodeId id : nested_nodes(model)) {
    const Node& node = model.nodes[id];
    if (node.is("Pad") && node.inputs.size() > 3 && node.inputs[3] && transposed[node.inputs[0]]) return true;
    bool is_behind = node.is("Transpose") || node.is("If");  // an inlined branch may end in one
    for_each_read(node, [&](ValueId value) { is_behind |= transposed[value]; });
    for (const ValueId output : node.outputs) {
      if (output) transposed[output] = is_behind;
    }
  }
  return false;
}

}  // namespace

Scenario with_one_device_memory(Scenario scenario) {
  const std::vector<const Profile*> devices = devices_in_order(scenario);
  const auto first = std::ranges::find(devices, true, &Profile::device_memory);
  for (Profile& device : scenario.devices) device.device_memory = first != devices.end() && &device == *first;
  return scenario;
}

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
    case Trigger::large_constant_in_constant_if:
      return scenario.optimize && has_large_constant_in_constant_if(scenario.model);
    case Trigger::omitted_output:
      return scenario.optimize && std::ranges::any_of(scenario.model.nodes, omits_an_output);
    case Trigger::transposed_pad_with_axes:
      return scenario.optimize && has_transposed_pad_with_axes(scenario.model);
  }
  return false;
}

}  // namespace fakenpu
