#include "fuzz/properties/undefined.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <string_view>

#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

template <class Predicate>
bool any_float(const Tensor& tensor, Predicate holds) {
  if (tensor.dtype() == DType::float32) return std::ranges::any_of(tensor.as<float>(), holds);
  const auto numbers = std::views::iota(std::size_t{0}, is_float(tensor.dtype()) ? tensor.size() : 0);
  return std::ranges::any_of(numbers, [&](std::size_t i) { return holds(tensor.number(i)); });
}

bool orders_or_quantises(const Node& node) {
  constexpr std::string_view others[] = {"Clip",   "HardSigmoid", "Hardmax",         "Relu",
                                         "Shrink", "Sign",        "ThresholdedRelu", "TopK"};
  return node.op.contains("Max") || node.op.contains("Min") || node.op.ends_with("QuantizeLinear") ||
         std::ranges::contains(others, node.op);
}

bool is_undefined(const Node& node, const Reference& reference) {
  if (node.op.starts_with("Cast") && node.input(0) && node.outputs[0]) {
    const DType to = reference.values[node.outputs[0]].dtype();
    if (!is_integer(to)) return false;
    const double end = std::ldexp(1, bits_of(to) - (is_signed_integer(to) ? 1 : 0));
    const double start = is_signed_integer(to) ? -end : 0;
    return any_float(reference.values[node.inputs[0]], [&](double x) { return !(start <= std::trunc(x) && x < end); });
  }
  const auto is_nan = [&](ValueId input) { return input && has_nan(reference.values[input]); };
  return orders_or_quantises(node) && std::ranges::any_of(node.inputs, is_nan);
}

void mark_undefined(GraphId graph, const Model& model, const Reference& reference, IdVector<ValueId, bool>& marked) {
  for (const NodeId id : model.graphs[graph].nodes) {
    const Node& node = model.nodes[id];
    bool is_marked = is_undefined(node, reference);
    for_each_read(node, [&](ValueId value) { is_marked |= marked[value]; });
    for (const GraphId body : bodies(node)) {
      mark_undefined(body, model, reference, marked);
      for (const ValueId result : model.graphs[body].outputs) is_marked |= marked[result];
    }
    for (const ValueId output : node.outputs) {
      if (output) marked[output] = is_marked;
    }
  }
}

}  // namespace

bool has_nan(const Tensor& tensor) {
  return any_float(tensor, [](double x) { return std::isnan(x); });
}

bool rests_on_undefined(ValueId value, const Model& model, const Reference& reference) {
  IdVector<ValueId, bool> marked(model.values.size());
  mark_undefined(main_graph, model, reference, marked);
  return marked[value];
}

}  // namespace fakenpu
