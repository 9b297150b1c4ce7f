#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "sim/base/fail.h"
#include "sim/ops/operators.h"

// What a built-in operator is made of, and the helpers that all of them use.
namespace fakenpu::ops {

using Rule = Result<> (*)(const InferCall& call);
using Kernel = Result<> (*)(const ComputeCall& call);

inline constexpr std::uint32_t many = UINT32_MAX;

// The dispatcher checks this, so rules and kernels may use their required operands and their first output freely.
struct Arity {
  std::uint32_t inputs_min = 1;
  std::uint32_t inputs_max = 1;  // with `many`, no operand may be omitted
  std::uint32_t outputs_max = 1;
};

struct Builtin {
  std::string_view op;
  Arity arity;
  Rule rule = nullptr;      // an output that it leaves without a type is left to the foreign rule
  Kernel kernel = nullptr;  // null if every kernel is foreign
  // If not 0, the outputs only rearrange this many leading operands, so known elements follow the kernel.
  std::uint32_t moved_operands = 0;
  std::string_view domain = {};
};

// One table for each file.
std::span<const Builtin> activation_operators();
std::span<const Builtin> attention_operators();
std::span<const Builtin> binary_operators();
std::span<const Builtin> conversion_operators();
std::span<const Builtin> layer_operators();
std::span<const Builtin> matmul_operators();
std::span<const Builtin> movement_operators();
std::span<const Builtin> quantisation_operators();
std::span<const Builtin> reduce_operators();
std::span<const Builtin> resample_operators();
std::span<const Builtin> reshape_operators();
std::span<const Builtin> slice_operators();
std::span<const Builtin> source_operators();
std::span<const Builtin> ssd_operators();
std::span<const Builtin> unary_operators();
std::span<const Builtin> window_operators();

// Hands the node to the foreign operators.
std::unexpected<Error> not_covered();

// The operator is undefined here. From a rule, the dispatcher reports this as `invalid_model`.
template <class... Arguments>
std::unexpected<Error> invalid(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return fail_formatted(Status::invalid_input, format.get(), fmt::make_format_args(arguments...));
}

using Integers = Shape;

// Null if it is omitted.
template <class Call>
auto operand(const Call& call, std::size_t index) {
  return index < call.inputs.size() ? call.inputs[index] : nullptr;
}

// Null unless the operand is there and has this rank.
inline const Dims* dims_of_rank(const InferCall& call, std::size_t index, std::size_t rank) {
  const Facts* facts = operand(call, index);
  return facts != nullptr && facts->dims && facts->dims->size() == rank ? &*facts->dims : nullptr;
}

inline std::int64_t integer_attribute(const Node& node, std::string_view name, std::int64_t absent) {
  return node.attribute_or<std::int64_t>(name, absent);
}
std::string_view text_attribute(const Node& node, std::string_view name, std::string_view absent);
// `undefined` if the attribute is absent.
Result<DType> type_attribute(const Node& node, std::string_view name);
// These two are empty if the attribute is absent.
std::span<const std::int64_t> integers_attribute(const Node& node, std::string_view name);
std::span<const float> floats_attribute(const Node& node, std::string_view name);

// A list that newer opsets give as an operand and older ones as an attribute; empty if there is neither.
Result<Integers> integers(const ComputeCall& call, std::size_t index, std::string_view attribute = {});
// The same, for a list in which nothing may be negative.
Result<Shape> sizes(const ComputeCall& call, std::size_t index);
// Narrows ranges to the runs in which none is negative.
Result<> restrict_to_sizes(Dims& ranges);

// An axis that may count from the back.
Result<std::size_t> to_axis(std::int64_t axis, std::size_t rank);
// The same for a list, in which none may repeat.
Result<Integers> to_axes(Integers axes, std::size_t rank);
Integers first_axes(std::size_t count);

// A set of axes, of which one may be given twice.
class AxisSet {
 public:
  static Result<AxisSet> of(const Integers& axes, std::size_t rank);
  static AxisSet all() { return AxisSet(UINT64_MAX); }
  bool contains(std::size_t axis) const { return (bits_ >> axis & 1) != 0; }

 private:
  explicit AxisSet(std::uint64_t bits) : bits_(bits) {}
  std::uint64_t bits_;
};

// The type that the operands from `first` on must share.
Result<DType> common_type(const InferCall& call, std::size_t first = 0);
Result<DType> common_type(const ComputeCall& call, std::size_t first = 0);

// Gives output 0 the type and dimensions of input 0.
Result<> like_input(const InferCall& call);
// The same with another type.
Result<> converted(const InferCall& call, DType dtype);

// Makes an output, with uninitialised elements.
Result<> allocate(const ComputeCall& call, DType dtype, const Shape& shape, std::size_t output = 0);
// Makes output 0 from the elements of `tensor`, with no copy but under the same limits.
Result<> share(const ComputeCall& call, const Tensor& tensor, const Shape& shape);

// The product of the sizes from `first` up to `last`, of a shape that a tensor has.
inline std::int64_t count(const Shape& shape, std::size_t first, std::size_t last) {
  std::int64_t product = 1;
  for (std::size_t i = first; i < last; ++i) product *= shape[i];
  return product;
}

// Bytes per element, or 0 for a packed type.
inline std::size_t width_of(DType dtype) { return static_cast<std::size_t>(bits_of(dtype)) / 8; }

// Calls `action` with a zero of the C++ type, for the types that the arithmetic kernels cover.
template <class Action>
Result<> with_number_type(DType dtype, Action action) {
  switch (dtype) {
    case DType::float32:
      return action(float{});
    case DType::float64:
      return action(double{});
    case DType::int16:
      return action(std::int16_t{});
    case DType::uint16:
      return action(std::uint16_t{});
    case DType::int64:
      return action(std::int64_t{});
    case DType::int32:
      return action(std::int32_t{});
    case DType::int8:
      return action(std::int8_t{});
    case DType::uint8:
      return action(std::uint8_t{});
    default:
      return not_covered();
  }
}

// The type to compute in, so that integers wrap where they would overflow.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

// As in ONNX Runtime, a NaN on either side wins.
template <class T>
T smaller(T a, T b) {
  return a < b || a != a ? a : b;  // NOLINT(misc-redundant-expression)
}
template <class T>
T larger(T a, T b) {
  return a > b || a != a ? a : b;  // NOLINT(misc-redundant-expression)
}

}  // namespace fakenpu::ops
