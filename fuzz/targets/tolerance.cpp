#include "fuzz/targets/tolerance.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

// These move elements, or round once as IEEE 754 prescribes, so every correct kernel gives the same number.
bool is_exact(const Node& node) {
  // clang-format off
  constexpr auto exact = std::to_array<std::string_view>({
      "Abs", "Add", "And", "ArgMax", "ArgMin", "Cast", "Ceil", "Clip", "Compress", "Concat", "Constant",
      "ConstantOfShape", "Dropout", "Equal", "Expand", "Flatten", "Floor", "Gather", "Greater", "GreaterOrEqual",
      "Identity", "If", "Less", "LessOrEqual", "Loop", "Max", "Min", "Mul", "Neg", "NonZero", "Not", "Or", "Pad",
      "ReduceMax", "ReduceMin", "Relu", "Reshape", "Shape", "Sign", "Size", "Slice", "Split", "Squeeze", "Sub", "Tile",
      "Transpose", "Unsqueeze", "Where", "Xor"});
  // clang-format on
  return node.domain.empty() && std::ranges::binary_search(exact, std::string_view(node.op));
}

// The smallest change in an operand can change the result by a whole step.
bool jumps(const Node& node) {
  constexpr auto jumping = std::to_array<std::string_view>(
      {"ArgMax", "ArgMin", "Ceil", "DynamicQuantizeLinear", "Equal", "Floor", "Greater", "GreaterOrEqual", "Hardmax",
       "Less", "LessOrEqual", "NonMaxSuppression", "NonZero", "QuantizeLinear", "Round", "Sign", "TopK"});
  if (node.is("Cast")) return !is_float(static_cast<DType>(node.attribute_or<std::int64_t>("to", 0)));
  return std::ranges::binary_search(jumping, std::string_view(node.op));
}

// Trained weights and scales use all their digits, so that sums round. Generated ones use a few, so that none does.
bool has_fine_weights(const Model& model) {
  return std::ranges::any_of(model.values, [](const Value& value) {
    const Tensor& weights = value.initializer;
    for (std::size_t i = 0; is_float(weights.dtype()) && i < weights.size(); ++i) {
      if (std::fmod(std::abs(weights.number(i)), 1.0 / 4096) > 0) return true;
    }
    return false;
  });
}

// Whether two correct kernels can differ in something that an operator then blows up past any tolerance.
bool amplifies_rounding(const Model& model) {
  if (!has_fine_weights(model)) return false;
  IdVector<ValueId, bool> rounded(model.values.size());
  for (const NodeId id : nested_nodes(model)) {
    const Node& node = model.nodes[id];
    if (node.is("Shape") || node.is("Size")) continue;
    bool reads_rounded = false;
    for_each_read(node, [&](ValueId value) { reads_rounded |= rounded[value]; });
    if (reads_rounded && jumps(node)) return true;
    for (const ValueId output : node.outputs) {
      if (output) rounded[output] = reads_rounded || node.is_control_flow() || !(is_exact(node) || jumps(node));
    }
  }
  return false;
}

bool is_half(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }

bool has_halves(const Model& model) {
  const auto casts_to_half = [](const Node& node) {
    return node.is("Cast") && is_half(static_cast<DType>(node.attribute_or<std::int64_t>("to", 0)));
  };
  return std::ranges::any_of(model.nodes, casts_to_half) || std::ranges::any_of(model.values, [](const Value& value) {
           return is_half(value.dtype) || is_half(value.initializer.dtype());
         });
}

double largest_float(const std::vector<RunResult>& runs) {
  double largest = 0;
  for (const RunResult& run : runs) {
    for (const Tensor& output : run.outputs) {
      for (std::size_t i = 0; is_float(output.dtype()) && i < output.size(); ++i) {
        if (std::isfinite(output.number(i))) largest = std::max(largest, std::abs(output.number(i)));
      }
    }
  }
  return largest;
}

}  // namespace

Tolerance stated_tolerance(const Scenario& scenario, bool with_fakes, const std::vector<RunResult>& runs) {
  if (amplifies_rounding(scenario.model)) return {.absolute = HUGE_VAL};
  const bool halves = has_halves(scenario.model);
  if (with_fakes && !halves && !scenario.optimize && std::ranges::all_of(scenario.model.nodes, is_exact)) return {};
  // A sum that cancels keeps the error of its largest terms, so the absolute part grows with the outputs.
  const double scale = std::max(1.0, largest_float(runs));
  return halves || !with_fakes ? Tolerance{2e-2, 1e-2 * scale} : Tolerance{1e-3, 1e-4 * scale};
}

}  // namespace fakenpu
