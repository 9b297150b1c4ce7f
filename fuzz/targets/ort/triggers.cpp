#include "fuzz/targets/ort/triggers.h"

#include <algorithm>

#include "fuzz/targets/ort/setup.h"
#include "sim/graph/walk.h"
#include "sim/passes/fold.h"
#include "sim/passes/inputs.h"

namespace fakenpu {
namespace {

using ValueFlags = IdVector<ValueId, bool>;
using Ops = std::initializer_list<std::string_view>;

bool is_any(const Node& node, Ops ops) {
  return std::ranges::any_of(ops, [&](std::string_view op) { return node.is(op); });
}

ValueId operand(const Node& node, std::size_t position) {
  return position < node.inputs.size() ? node.inputs[position] : ValueId();
}

void set_outputs(const Node& node, ValueFlags& flags, bool flag) {
  for (const ValueId output : node.outputs) {
    if (output) flags[output] = flag;
  }
}

// The values that these operators make, and all that is computed from them.
ValueFlags behind(const Model& model, Ops ops) {
  ValueFlags flags(model.values.size());
  for (const NodeId id : nested_nodes(model)) {
    bool is_behind = is_any(model.nodes[id], ops);
    for_each_read(model.nodes[id], [&](ValueId value) { is_behind |= flags[value]; });
    set_outputs(model.nodes[id], flags, is_behind);
  }
  return flags;
}

// What the optimiser can fold: all that we can, and more, since it trusts the shapes that a model declares.
struct Folding {
  explicit Folding(const Model& model) : facts(model.values.size()), is_constant(model.values.size()) {
    Symbols symbols;
    Program program{.model = model};
    const auto inputs = input_facts(model, "", symbols);
    if (inputs && infer_and_fold(program, *inputs, symbols, true, BuiltinOperators())) facts = std::move(program.facts);

    ValueFlags may_be_fixed(model.values.size());
    const auto has_fixed_shape = [&](ValueId value) {
      const auto& dims = model.values[value].dims;
      const auto has_size = [](const DeclaredDim& dim) { return dim.size.has_value(); };
      return may_be_fixed[value] || facts[value].is_fixed() || (dims && std::ranges::all_of(*dims, has_size));
    };
    for (const ValueId value : model.values.ids()) is_constant[value] = facts[value].constant;
    for (const NodeId id : nested_nodes(model)) {
      const Node& node = model.nodes[id];
      bool reads_fixed = true;
      bool reads_constants = true;
      for_each_read(node, [&](ValueId value) {
        reads_fixed &= has_fixed_shape(value);
        reads_constants &= is_constant[value];
      });
      set_outputs(node, may_be_fixed, reads_fixed);
      if (reads_constants || (reads_fixed && is_any(node, {"Shape", "Size"}))) set_outputs(node, is_constant, true);
    }
  }

  bool is_constant_if(const Node& node) const { return node.is("If") && is_constant[node.inputs[0]]; }

  ValueFacts facts;
  ValueFlags is_constant;
};

std::ptrdiff_t device_memories(const Scenario& scenario) {
  return std::ranges::count(devices_in_order(scenario), true, &Profile::device_memory);
}

bool overrides_shared_initializer(const Scenario& scenario) {
  const Model& model = scenario.model;
  return std::ranges::any_of(model.main().inputs, [&](ValueId input) {
    const auto gives_it = [&](const Run& run) {
      return std::ranges::contains(run.inputs, model.values[input].name, &Input::name);
    };
    if (!model.values[input].initializer || std::ranges::none_of(scenario.runs, gives_it)) return false;
    int readers = 0;
    for (const Node& node : model.nodes) {
      // ONNX Runtime copies a DequantizeLinear for each node that reads it.
      if (std::ranges::contains(node.inputs, input)) readers += node.is("DequantizeLinear") ? 2 : 1;
    }
    return readers >= 2 || scenario.optimize;  // the optimiser removes the nodes in between
  });
}

bool has_size_of_shape(const Model& model) {
  const ValueFlags from_shape = behind(model, {"Shape"});
  const IdVector<ValueId, NodeId> producer = producers(model);
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    if (!node.is("Size") || !from_shape[node.inputs[0]]) return false;
    // The operators through which ONNX follows the elements of a shape.
    return is_any(model.nodes[producer[node.inputs[0]]],
                  {"Shape", "Add", "Cast", "Concat", "Gather", "Mul", "Size", "Slice", "Squeeze", "Sub", "Unsqueeze"});
  });
}

bool has_empty_constant_operand(const Model& model) {
  const Folding folding(model);
  const auto may_be_empty_constant = [&](ValueId value) {
    const std::optional<Dims>& dims = folding.facts[value].dims;
    return folding.is_constant[value] && (!dims || std::ranges::contains(*dims, 0, &Dim::min));
  };
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    return is_any(node, {"Add", "Sub", "Mul", "Div"}) && std::ranges::any_of(node.inputs, may_be_empty_constant);
  });
}

bool has_large_constant_in_constant_if(const Model& model) {
  constexpr std::size_t large_bytes = 128;  // from here on, ONNX Runtime keeps the elements outside the graph
  const Folding folding(model);
  const auto is_large = [&](ValueId value) {
    return value && std::max(model.values[value].initializer.bytes().size(),
                             folding.facts[value].value.bytes().size()) >= large_bytes;
  };
  const auto makes_one = [&](NodeId id) { return std::ranges::any_of(model.nodes[id].outputs, is_large); };
  const auto holds_one = [&](GraphId body) {
    return std::ranges::any_of(model.graphs[body].initializers, is_large) ||
           std::ranges::any_of(nested_nodes(model, body), makes_one);
  };
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    return folding.is_constant_if(node) && std::ranges::any_of(bodies(node), holds_one);
  });
}

bool has_capturing_constant_if(const Model& model) {
  const Folding folding(model);
  return std::ranges::any_of(model.nodes,
                             [&](const Node& node) { return folding.is_constant_if(node) && !node.captures.empty(); });
}

bool has_omitted_output(const Model& model) {
  return std::ranges::any_of(model.nodes,
                             [](const Node& node) { return std::ranges::contains(node.outputs, ValueId()); });
}

bool has_transposed_pad_with_axes(const Model& model) {
  const ValueFlags transposed = behind(model, {"Transpose", "If"});  // an inlined branch may end in a Transpose
  return std::ranges::any_of(
      model.nodes, [&](const Node& node) { return node.is("Pad") && operand(node, 3) && transposed[node.inputs[0]]; });
}

bool has_padded_max_pool(const Model& model) {
  const ValueFlags padded = behind(model, {"Pad"});
  return std::ranges::any_of(model.nodes,
                             [&](const Node& node) { return node.is("MaxPool") && padded[node.inputs[0]]; });
}

bool has_computed_reshape(const Model& model) {
  const IdVector<ValueId, NodeId> producer = producers(model);
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    return is_any(node, {"Reshape", "Squeeze", "Unsqueeze"}) && operand(node, 1) && producer[node.inputs[1]];
  });
}

}  // namespace

bool has_trigger(const Scenario& scenario, Trigger trigger) {
  const Model& model = scenario.model;
  switch (trigger) {
    case Trigger::two_device_memories:
      return device_memories(scenario) >= 2;
    case Trigger::control_flow:
      return model.graphs.size() > 1;
    case Trigger::overridden_initializer:
      return device_memories(scenario) >= 1 && overrides_shared_initializer(scenario);
    case Trigger::size_of_shape:
      return has_size_of_shape(model);
    case Trigger::empty_constant_operand:
      return scenario.optimize && has_empty_constant_operand(model);
    case Trigger::large_constant_in_constant_if:
      return scenario.optimize && has_large_constant_in_constant_if(model);
    case Trigger::capturing_constant_if:
      return scenario.optimize && has_capturing_constant_if(model);
    case Trigger::omitted_output:
      return scenario.optimize && has_omitted_output(model);
    case Trigger::transposed_pad_with_axes:
      return scenario.optimize && has_transposed_pad_with_axes(model);
    case Trigger::computed_reshape:
      return scenario.optimize && has_computed_reshape(model);
    case Trigger::padded_max_pool:
      return scenario.optimize && has_padded_max_pool(model);
  }
  return false;
}

Scenario with_one_device_memory(Scenario scenario) {
  const std::vector<const Profile*> devices = devices_in_order(scenario);
  const auto first = std::ranges::find(devices, true, &Profile::device_memory);
  for (Profile& device : scenario.devices) device.device_memory = first != devices.end() && &device == *first;
  return scenario;
}

}  // namespace fakenpu
