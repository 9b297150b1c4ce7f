// Operators whose result has the shape of their first operand.

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/ops/builtin.h"
#include "sim/ops/dims.h"
#include "sim/ops/elements.h"

namespace fakenpu::ops {
namespace {

template <class T, class Function>
Result<> map(const ComputeCall& call, Function function) {
  const Tensor& x = *call.inputs[0];
  FAKENPU_TRY(allocate(call, x.dtype(), x.shape()));
  const std::span<const T> in = x.as<T>();
  T* out = call.outputs[0].writable<T>().data();
  for (std::size_t i = 0; i < in.size(); ++i) out[i] = static_cast<T>(function(in[i]));
  return {};
}

template <auto Function>
Result<> map_numbers(const ComputeCall& call) {
  return with_number_type(call.inputs[0]->dtype(), [&]<class T>(T) { return map<T>(call, Function); });
}

template <auto Function>
Result<> map_floats(const ComputeCall& call) {
  if (call.inputs[0]->dtype() == DType::float64) return map<double>(call, Function);
  return call.inputs[0]->dtype() == DType::float32 ? map<float>(call, Function) : not_covered();
}

constexpr auto relu = []<class T>(T x) { return larger(x, T{0}); };
constexpr auto negate = []<class T>(T x) { return static_cast<T>(-static_cast<Wrapping<T>>(x)); };
constexpr auto absolute = []<class T>(T x) { return x > 0 ? x : x == 0 ? T{0} : negate(x); };
constexpr auto sign = []<class T>(T x) { return x > 0 ? T{1} : x == 0 ? T{0} : x < 0 ? T(-1) : x; };
constexpr auto round_down = [](auto x) { return std::floor(x); };
constexpr auto round_up = [](auto x) { return std::ceil(x); };
constexpr auto square_root = [](auto x) { return std::sqrt(x); };
constexpr auto exponential = [](auto x) { return std::exp(x); };
constexpr auto sigmoid = [](auto x) { return 1 / (1 + std::exp(-x)); };
constexpr auto hyperbolic_tangent = [](auto x) { return std::tanh(x); };

template <std::int64_t From>
Result<> subtracted_rule(const InferCall& call) {
  FAKENPU_TRY(like_input(call));
  combine_elements(call, [](std::span<const Dim> x, const Symbols&) { return Dim::fixed(From) - x[0]; });
  return {};
}

// Rounding a float keeps it between the same integers.
Result<> rounding_rule(const InferCall& call) {
  FAKENPU_TRY(like_input(call));
  call.outputs[0].elements = call.inputs[0]->elements;
  return {};
}

Result<> not_kernel(const ComputeCall& call) {
  if (call.inputs[0]->dtype() != DType::boolean) return not_covered();
  return map<std::uint8_t>(call, [](std::uint8_t x) { return x == 0; });
}

Result<> identity_kernel(const ComputeCall& call) { return share(call, *call.inputs[0], call.inputs[0]->shape()); }

template <class T>
Result<T> clip_limit(const ComputeCall& call, std::size_t index, std::string_view attribute, T absent) {
  if (const Tensor* limit = operand(call, index)) {
    if (limit->size() != 1)
      return invalid("{} has shape {}, but must be a scalar", attribute, to_string(limit->shape()));
    return limit->as<T>()[0];
  }
  if constexpr (std::is_same_v<T, float>) return call.node.attribute_or(attribute, absent);
  return absent;
}

Result<> clip_kernel(const ComputeCall& call) {
  FAKENPU_LET(dtype, common_type(call));
  return with_number_type(dtype, [&]<class T>(T) -> Result<> {
    FAKENPU_LET(min, clip_limit(call, 1, "min", std::numeric_limits<T>::lowest()));
    FAKENPU_LET(max, clip_limit(call, 2, "max", std::numeric_limits<T>::max()));
    return map<T>(call, [min, max](T x) { return std::min(std::max(x, min), max); });
  });
}

Result<> dropout_rule(const InferCall& call) {
  FAKENPU_TRY(like_input(call));
  if (call.outputs.size() > 1) {
    call.outputs[1].dtype = call.model.opset("") < 10 ? call.inputs[0]->dtype : DType::boolean;
    call.outputs[1].dims = call.inputs[0]->dims;
  }
  return {};
}

Result<> dropout_kernel(const ComputeCall& call) {
  const Tensor* training = operand(call, 2);
  if (training != nullptr && (training->size() != 1 || training->integer(0) != 0)) return not_covered();
  if (call.outputs.size() > 1 && call.node.outputs[1]) {
    if (call.model.opset("") < 12) return not_covered();  // these opsets do not say what the mask holds
    FAKENPU_TRY(allocate(call, DType::boolean, call.inputs[0]->shape(), 1));
    std::ranges::fill(call.outputs[1].writable_bytes(), std::byte{1});
  }
  return identity_kernel(call);
}

Result<> predicate_rule(const InferCall& call) {
  call.outputs[0].dtype = DType::boolean;
  call.outputs[0].dims = call.inputs[0]->dims;
  return {};
}

// A foreign operator whose first output has the type and shape of its first operand, whatever the others are.
constexpr Builtin keeps_shape(std::string_view op, std::string_view domain = {}) {
  return {.op = op, .arity = {1, 16, 8}, .rule = like_input, .domain = domain};
}

constexpr std::string_view microsoft = "com.microsoft";

}  // namespace

std::span<const Builtin> unary_operators() {
  static constexpr Builtin table[] = {
      {"Abs", {}, like_input, map_numbers<absolute>},
      {"Ceil", {}, rounding_rule, map_floats<round_up>},
      {"Clip", {1, 3}, like_input, clip_kernel},
      {"Dropout", {1, 3, 2}, dropout_rule, dropout_kernel},
      {"Exp", {}, like_input, map_floats<exponential>},
      {"Floor", {}, rounding_rule, map_floats<round_down>},
      {"Identity", {}, like_input, identity_kernel, 1},
      {"IsInf", {}, predicate_rule},
      {"IsNaN", {}, predicate_rule},
      {"Neg", {}, subtracted_rule<0>, map_numbers<negate>},
      {"Not", {}, subtracted_rule<1>, not_kernel},
      {"Relu", {}, like_input, map_numbers<relu>},
      {"Sigmoid", {}, like_input, map_floats<sigmoid>},
      {"Sign", {}, like_input, map_numbers<sign>},
      {"Sqrt", {}, like_input, map_floats<square_root>},
      {"Tanh", {}, like_input, map_floats<hyperbolic_tangent>},
      // clang-format off
    keeps_shape("BitwiseNot"), keeps_shape("CumSum"), keeps_shape("GroupNormalization"), keeps_shape("Hardmax"),
    keeps_shape("InstanceNormalization"), keeps_shape("LRN"),
    keeps_shape("LpNormalization"), keeps_shape("MeanVarianceNormalization"), keeps_shape("ReverseSequence"),
    keeps_shape("RotaryEmbedding"), keeps_shape("Scatter"), keeps_shape("ScatterElements"), keeps_shape("ScatterND"),
    keeps_shape("Shrink"), keeps_shape("TensorScatter"), keeps_shape("Trilu"), keeps_shape("Inverse", microsoft),
    keeps_shape("BiasGelu", microsoft), keeps_shape("FastGelu", microsoft), keeps_shape("Gelu", microsoft),
    keeps_shape("QLinearLeakyRelu", microsoft), keeps_shape("QLinearSigmoid", microsoft),
    keeps_shape("QLinearSoftmax", microsoft), keeps_shape("QuickGelu", microsoft),
    keeps_shape("RotaryEmbedding", microsoft), keeps_shape("SkipLayerNormalization", microsoft),
    keeps_shape("SkipSimplifiedLayerNormalization", microsoft),
      // clang-format on
  };
  return table;
}

}  // namespace fakenpu::ops
