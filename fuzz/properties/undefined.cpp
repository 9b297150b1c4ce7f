#include "fuzz/properties/undefined.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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

bool caps_masked_scores(const Node& node) {
  return node.is("Attention") && node.attribute_or("softcap", 0.0F) != 0 &&
         (node.input(3) || node.attribute_or<std::int64_t>("is_causal", 0) != 0);
}

// The order of the writes is open.
bool writes_a_place_twice(const Node& node, const Reference& reference) {
  if (!node.op.starts_with("Scatter") || node.attribute_or<std::string>("reduction", "none") != "none") return false;
  const Shape& data = reference.values[node.inputs[0]].shape();
  const Tensor& indices = reference.values[node.inputs[1]];
  if (!reference.values[node.outputs[0]] || indices.size() == 0) return false;
  const auto index = [&](std::size_t i, std::size_t axis) { return (indices.integer(i) + data[axis]) % data[axis]; };
  std::set<std::vector<std::int64_t>> places;
  if (node.is("ScatterND")) {
    const auto length = static_cast<std::size_t>(indices.shape().back());
    for (std::size_t first = 0; first < indices.size(); first += length) {
      std::vector<std::int64_t> place;
      for (std::size_t axis = 0; axis < length; ++axis) place.push_back(index(first + axis, axis));
      if (!places.insert(std::move(place)).second) return true;
    }
    return false;
  }
  const auto axis =
      static_cast<std::size_t>(node.attribute_or<std::int64_t>("axis", 0) + std::ssize(data)) % data.size();
  std::int64_t inner = 1;
  for (std::size_t later = axis + 1; later < indices.rank(); ++later) inner *= indices.shape()[later];
  for (std::int64_t i = 0; i < std::ssize(indices); ++i) {
    if (!places.insert({i / inner / indices.shape()[axis], index(i, axis), i % inner}).second) return true;
  }
  return false;
}

bool is_undefined(const Node& node, const Reference& reference) {
  if (caps_masked_scores(node) || writes_a_place_twice(node, reference)) return true;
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

void note_causes(GraphId graph, const Model& model, const Reference& reference, IdVector<ValueId, NodeId>& causes) {
  for (const NodeId id : model.graphs[graph].nodes) {
    const Node& node = model.nodes[id];
    NodeId cause = is_undefined(node, reference) ? id : NodeId();
    const auto inherit = [&](ValueId value) { cause = causes[value] ? causes[value] : cause; };
    for_each_read(node, inherit);
    for (const GraphId body : bodies(node)) {
      note_causes(body, model, reference, causes);
      std::ranges::for_each(model.graphs[body].outputs, inherit);
    }
    for (const ValueId output : node.outputs) {
      if (output) causes[output] = cause;
    }
  }
}

}  // namespace

bool has_nan(const Tensor& tensor) {
  return any_float(tensor, [](double x) { return std::isnan(x); });
}

IdVector<ValueId, NodeId> undefined_causes(const Model& model, const Reference& reference) {
  IdVector<ValueId, NodeId> causes(model.values.size());
  note_causes(main_graph, model, reference, causes);
  return causes;
}

}  // namespace fakenpu
