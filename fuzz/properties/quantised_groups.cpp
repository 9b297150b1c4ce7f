#include "fuzz/properties/quantised_groups.h"

#include <algorithm>
#include <cmath>

#include "sim/graph/walk.h"
#include "sim/ops/traits.h"

namespace fakenpu {
namespace {

// An initializer, or what a Constant node holds. No value for any other.
Tensor stored_tensor(const Model& model, ValueId value) {
  const auto writes_it = [&](const Node& node) { return node.is("Constant") && node.outputs[0] == value; };
  const auto constant = std::ranges::find_if(model.nodes, writes_it);
  if (constant == model.nodes.end()) return model.values[value].initializer;
  const auto* number = constant->attribute<float>("value_float");
  return number != nullptr ? Tensor::of_numbers(DType::float32, {}, {*number})
                           : constant->attribute_or("value", Tensor());
}

// Whether, in the model as given, only QuantizeLinear nodes with stored parameters read this node.
bool is_only_quantised(const Model& model, const Graph& graph, const Node& node) {
  const auto from_node = [&](ValueId value) { return value && std::ranges::contains(node.outputs, value); };
  const auto is_stored = [&](ValueId value) {
    return !value || model.values[value].initializer || stored_tensor(model, value);
  };
  if (std::ranges::any_of(graph.outputs, from_node)) return false;
  return std::ranges::all_of(graph.nodes, [&](NodeId id) {
    const Node& reader = model.nodes[id];
    if (std::ranges::none_of(reader.inputs, from_node) && std::ranges::none_of(reader.captures, from_node)) return true;
    return reader.op == "QuantizeLinear" && std::all_of(reader.inputs.begin() + 1, reader.inputs.end(), is_stored);
  });
}

// The one node that reads this one, if no other does and it is no output of the graph.
const Node* only_reader(const Model& model, const Graph& graph, const Node& node) {
  if (node.outputs.size() != 1 || !node.outputs[0] || std::ranges::contains(graph.outputs, node.outputs[0])) {
    return nullptr;
  }
  std::vector<const Node*> readers;
  for (const NodeId id : graph.nodes) {
    for_each_read(model.nodes[id], [&](ValueId value) {
      if (value == node.outputs[0]) readers.push_back(&model.nodes[id]);
    });
  }
  return readers.size() == 1 && readers[0]->input(0) == node.outputs[0] ? readers[0] : nullptr;
}

// The Relu or Clip between this node and a QuantizeLinear, if it changes no level.
const Node* redundant_activation(const Model& model, const Graph& graph, const Node& node) {
  const Node* activation = only_reader(model, graph, node);
  if (activation == nullptr || (!activation->is("Relu") && !activation->is("Clip"))) return nullptr;
  const Node* quantiser = only_reader(model, graph, *activation);
  const bool is_quantised = quantiser != nullptr && quantiser->op == "QuantizeLinear";
  return is_quantised && changes_no_level(model, *activation, *quantiser) ? activation : nullptr;
}

}  // namespace

bool gives_no_floats(const Node& node) {
  return node.is("ArgMax") || node.is("ArgMin") || node.is("Equal") || node.is("Less") || node.is("LessOrEqual") ||
         node.is("Greater") || node.is("GreaterOrEqual");
}

bool changes_no_level(const Model& model, const Node& activation, const Node& quantiser) {
  const auto stored = [&](ValueId value, float omitted) {
    if (!value) return omitted;
    const Tensor tensor = stored_tensor(model, value);
    return tensor && tensor.rank() == 0 ? static_cast<float>(tensor.number(0)) : NAN;
  };
  const auto stated = static_cast<DType>(quantiser.attribute_or<std::int64_t>("output_dtype", 0));
  const DType dtype = quantiser.input(2)           ? stored_tensor(model, quantiser.input(2)).dtype()
                      : stated != DType::undefined ? stated
                                                   : DType::uint8;
  const float scale = stored(quantiser.input(1), NAN);
  if (!is_integer(dtype) || (bits_of(dtype) != 8 && bits_of(dtype) != 16) || !(scale > 0)) return false;
  const auto levels = static_cast<float>(1 << bits_of(dtype));
  const float zero_level = stored(quantiser.input(2), 0) + (is_signed_integer(dtype) ? levels / 2 : 0);
  const float low = activation.is("Relu") ? 0 : stored(activation.input(1), activation.attribute_or("min", -INFINITY));
  const float high = stored(activation.input(2), activation.attribute_or("max", INFINITY));
  return std::nearbyint(low / scale) <= -zero_level && std::nearbyint(high / scale) >= levels - 1 - zero_level;
}

bool is_dequantised(const Model& model, const Graph& graph, const IdVector<ValueId, NodeId>& source, ValueId value) {
  return value && source[value] && model.nodes[source[value]].op == "DequantizeLinear" &&
         std::ranges::contains(graph.nodes, source[value]);
}

GroupTail group_round(const Model& model, const Graph& graph, const IdVector<ValueId, NodeId>& source,
                      const Node& node) {
  if (node.op.ends_with("uantizeLinear") || !bodies(node).empty() || reads_only_shapes(node)) return {};
  const auto is_converted = [&](ValueId value) { return is_dequantised(model, graph, source, value); };
  if (std::ranges::none_of(node.inputs, is_converted)) return {};
  if (gives_no_floats(node))
    return {.is_group = std::ranges::all_of(node.inputs, is_converted), .is_quantised_next = false};
  const Node* activation = redundant_activation(model, graph, node);
  return {activation != nullptr || is_only_quantised(model, graph, node), activation};
}

}  // namespace fakenpu
