#include "fuzz/properties/undefined.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <ranges>
#include <string>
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

bool caps_masked_scores(const Node& node) {
  return node.is("Attention") && node.attribute_or("softcap", 0.0F) != 0 &&
         (node.input(3) || node.attribute_or<std::int64_t>("is_causal", 0) != 0);
}

// Whether a place lies just where the nearest pixel changes, and kernels get there by a ratio that floats cannot hold.
bool samples_on_an_edge(const Node& resize, std::int64_t from, std::int64_t to) {
  const auto transformation = resize.attribute_or<std::string>("coordinate_transformation_mode", "half_pixel");
  if (from == 0 || std::has_single_bit(static_cast<std::uint64_t>(from / std::gcd(from, to)))) return false;
  if (transformation != "asymmetric" && !transformation.contains("half_pixel")) return false;
  const bool changes_at_halves = resize.attribute_or<std::string>("nearest_mode", "round").starts_with("round");
  return std::ranges::any_of(std::views::iota(std::int64_t{0}, to), [&](std::int64_t place) {
    const std::int64_t halves_times_to =
        transformation == "asymmetric" ? 2 * place * from : (2 * place + 1) * from - to;
    return halves_times_to > 0 && halves_times_to % (2 * to) == (changes_at_halves ? to : 0);
  });
}

bool resizes_on_an_edge(const Node& node, const Reference& reference) {
  if (!node.is("Resize") || !node.input(3) || node.attribute_or<std::string>("mode", "nearest") != "nearest")
    return false;
  const auto axes =
      std::views::zip(reference.values[node.inputs[0]].shape(), reference.values[node.outputs[0]].shape());
  return std::ranges::any_of(axes,
                             [&](const auto& sizes) { return samples_on_an_edge(node, get<0>(sizes), get<1>(sizes)); });
}

bool is_undefined(const Node& node, const Reference& reference) {
  if (caps_masked_scores(node) || resizes_on_an_edge(node, reference)) return true;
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
