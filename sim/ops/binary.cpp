// Operators that broadcast their operands against each other.

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstring>
#include <limits>

#include "sim/base/enum_names.h"
#include "sim/ops/builtin.h"
#include "sim/ops/dims.h"
#include "sim/ops/elements.h"
#include "sim/ops/small.h"
#include "sim/ops/strides.h"

namespace fakenpu::ops {
namespace {

// Shape rules.

Result<> broadcast_operands(const InferCall& call, std::span<const Facts* const> operands, DType dtype) {
  Facts& out = call.outputs[0];
  out.dtype = dtype;
  if (!std::ranges::all_of(operands, [](const Facts* in) { return in->dims.has_value(); })) return {};
  out.dims = operands[0]->dims;
  for (const Facts* in : operands.subspan(1)) FAKENPU_TRY(broadcast_into(*out.dims, *in->dims));
  return {};
}

Result<> same_type_rule(const InferCall& call) {
  FAKENPU_LET(dtype, common_type(call));
  return broadcast_operands(call, call.inputs, dtype);
}

Result<> first_type_rule(const InferCall& call) { return broadcast_operands(call, call.inputs, call.inputs[0]->dtype); }

// Each operand is followed by its scale and zero point.
Result<> quantised_rule(const InferCall& call) {
  const Facts* operands[] = {call.inputs[0], operand(call, 3)};
  if (operands[1] == nullptr) return invalid("operand 3 is missing");
  return broadcast_operands(call, operands, operands[0]->dtype);
}

using Pairwise = Dim (*)(const Dim& a, const Dim& b);

template <Pairwise Function>
Dim fold(std::span<const Dim> operands, const Symbols&) {
  Dim result = operands[0];
  for (const Dim& next : operands.subspan(1)) result = Function(result, next);
  return result;
}

template <ElementRule Elements>
Result<> arithmetic_rule(const InferCall& call) {
  FAKENPU_TRY(same_type_rule(call));
  combine_elements(call, Elements);
  return {};
}

template <Pairwise Function>
Result<> comparison_rule(const InferCall& call) {
  FAKENPU_TRY(common_type(call));
  FAKENPU_TRY(broadcast_operands(call, call.inputs, DType::boolean));
  combine_elements(call, fold<Function>);
  return {};
}

Dim quotient_of(std::span<const Dim> x, const Symbols& symbols) { return divide(x[0], x[1], symbols); }

// Sizes that were cast to float, times or over a positive constant.
void scale_elements(const Facts& sizes, const Facts& constant, bool divides, Facts& out) {
  if (!sizes.elements || constant.value.dtype() != DType::float32 || constant.value.size() != 1) return;
  const float factor = constant.value.as<float>()[0];
  if (!(factor > 0)) return;
  const auto scaled = [&](std::int64_t end) {
    return divides ? static_cast<float>(end) / factor : static_cast<float>(end) * factor;
  };
  Dims elements;
  for (const Dim& size : *sizes.elements) {
    elements.push_back(size.min >= 0 ? enclosing(scaled(size.min), scaled(size.max)) : any_integer);
  }
  set_elements(out, elements);
}

Result<> mul_rule(const InferCall& call) {
  FAKENPU_TRY(arithmetic_rule<fold<(operator*)>>(call));
  for (const int i : {0, 1}) scale_elements(*call.inputs[i], *call.inputs[1 - i], /*divides=*/false, call.outputs[0]);
  return {};
}

Result<> div_rule(const InferCall& call) {
  FAKENPU_TRY(arithmetic_rule<quotient_of>(call));
  scale_elements(*call.inputs[0], *call.inputs[1], /*divides=*/true, call.outputs[0]);
  return {};
}

Dim remainder_of(std::span<const Dim> x, const Symbols&) {
  if (x[0].min < 0 || x[1].min < 1) return any_integer;
  if (x[0].is_fixed() && x[1].is_fixed()) return Dim::fixed(x[0].min % x[1].min);
  return x[0].max < x[1].min ? x[0] : Dim{0, std::min(x[0].max, x[1].is_bounded() ? x[1].max - 1 : x[1].max)};
}

Dim truth(bool always, bool never) { return {always ? 1 : 0, never && !always ? 0 : 1}; }
Dim is_equal(const Dim& a, const Dim& b) { return truth(same(a, b), !intersect(a, b)); }
Dim is_less(const Dim& a, const Dim& b) { return truth(a.max < b.min, a.min >= b.max || same(a, b)); }
Dim is_greater(const Dim& a, const Dim& b) { return is_less(b, a); }
Dim is_at_most(const Dim& a, const Dim& b) { return Dim::fixed(1) - is_less(b, a); }
Dim is_at_least(const Dim& a, const Dim& b) { return is_at_most(b, a); }
Dim is_different(const Dim& a, const Dim& b) { return Dim::fixed(1) - is_equal(a, b); }

Result<> where_rule(const InferCall& call) {
  FAKENPU_LET(dtype, common_type(call, 1));
  FAKENPU_TRY(broadcast_operands(call, call.inputs, dtype));
  combine_elements(call, [](std::span<const Dim> x, const Symbols&) {
    return x[0].is_fixed() ? x[x[0].min != 0 ? 1 : 2] : hull(x[1], x[2]);
  });
  return {};
}

// Kernels.

Result<> allocate_broadcast(const ComputeCall& call, DType dtype) {
  Shape shape = call.inputs[0]->shape();
  for (const Tensor* in : call.inputs.subspan(1)) FAKENPU_TRY(broadcast_into(shape, in->shape()));
  return allocate(call, dtype, shape);
}

// One row of a binary operator. False if it is undefined there.
using RowKernel = bool (*)(Tensor& out, std::int64_t at, const Tensor& a, const Tensor& b, const Rows& rows);

template <class T, auto Function>
bool row_kernel(Tensor& out, std::int64_t at, const Tensor& a, const Tensor& b, const Rows& rows) {
  using Out = decltype(Function(T(), T()));
  const T* left = a.as<T>().data() + rows.start(0);
  const T* right = b.as<T>().data() + rows.start(1);
  Out* result = out.writable<Out>().data() + at;
  const std::int64_t length = rows.length(), left_step = rows.step(0), right_step = rows.step(1);
  for (std::int64_t i = 0; i < length; ++i) {
    const T x = left[i * left_step], y = right[i * right_step];
    if constexpr (requires { Function.is_defined(x, y); }) {
      if (!Function.is_defined(x, y)) return false;
    }
    result[i] = Function(x, y);
  }
  return true;
}

Rows rows_of(const Tensor& out, const Tensor& a, const Tensor& b) {
  const auto is_plain = [&](const Tensor& operand) { return operand.size() == out.size() || operand.size() == 1; };
  if (is_plain(a) && is_plain(b)) return {out.size(), a.size(), b.size()};
  const Strides left = broadcast_strides(a.shape(), out.rank()), right = broadcast_strides(b.shape(), out.rank());
  return {out.shape(), {&left, &right}};
}

// Folds the operands from the left, into the output.
Result<> run_rows(const ComputeCall& call, DType dtype, RowKernel kernel) {
  if (call.inputs.size() == 1) return share(call, *call.inputs[0], call.inputs[0]->shape());
  FAKENPU_TRY(allocate_broadcast(call, dtype));
  Tensor& out = call.outputs[0];
  for (std::size_t k = 1; k < call.inputs.size() && out.size() > 0; ++k) {
    const Tensor& a = k == 1 ? *call.inputs[0] : out;
    const Tensor& b = *call.inputs[k];
    Rows rows = rows_of(out, a, b);
    std::int64_t at = 0;
    do {
      if (!kernel(out, at, a, b, rows)) return invalid("an integer division is by zero, or overflows");
      at += rows.length();
    } while (rows.next());
  }
  return {};
}

template <auto Function>
Result<> on_numbers(const ComputeCall& call) {
  FAKENPU_LET(dtype, common_type(call));
  constexpr bool compares = std::is_same_v<decltype(Function(0, 0)), bool>;
  return with_number_type(
      dtype, [&]<class T>(T) { return run_rows(call, compares ? DType::boolean : dtype, row_kernel<T, Function>); });
}

template <auto Function>
Result<> on_booleans(const ComputeCall& call) {
  FAKENPU_LET(dtype, common_type(call));
  return dtype == DType::boolean ? run_rows(call, dtype, row_kernel<std::uint8_t, Function>) : not_covered();
}

template <auto Function>
Result<> on_small_floats(const ComputeCall& call) {
  if (!has_small_floats(call) || call.inputs[0]->dtype() != DType::float32) return not_covered();
  return run_rows(call, DType::float32, row_kernel<float, Function>);
}

constexpr auto power = [](float a, float b) { return std::pow(a, b); };
constexpr auto sloped = [](float x, float slope) { return x < 0 ? x * slope : x; };
constexpr auto plus = []<class T>(T a, T b) { return static_cast<T>(Wrapping<T>(a) + Wrapping<T>(b)); };
constexpr auto minus = []<class T>(T a, T b) { return static_cast<T>(Wrapping<T>(a) - Wrapping<T>(b)); };
constexpr auto times = []<class T>(T a, T b) { return static_cast<T>(Wrapping<T>(a) * Wrapping<T>(b)); };
constexpr auto least = [](auto a, auto b) { return smaller(a, b); };
constexpr auto most = [](auto a, auto b) { return larger(a, b); };
constexpr auto equal = [](auto a, auto b) { return a == b; };
constexpr auto less = [](auto a, auto b) { return a < b; };
constexpr auto greater = [](auto a, auto b) { return a > b; };
constexpr auto at_most = [](auto a, auto b) { return a <= b; };
constexpr auto at_least = [](auto a, auto b) { return a >= b; };
constexpr auto both = [](bool a, bool b) { return a && b; };
constexpr auto either = [](bool a, bool b) { return a || b; };
constexpr auto differ = [](bool a, bool b) { return a != b; };

struct Over {
  template <class T>
  T operator()(T a, T b) const {
    return static_cast<T>(a / b);
  }
  template <std::integral T>
  bool is_defined(T a, T b) const {
    return b != 0 && !(sizeof(T) >= sizeof(int) && a == std::numeric_limits<T>::min() && b == T(-1));
  }
};

Result<> equal_kernel(const ComputeCall& call) {
  return call.inputs[0]->dtype() == DType::boolean ? on_booleans<equal>(call) : on_numbers<equal>(call);
}

Result<> where_kernel(const ComputeCall& call) {
  FAKENPU_LET(dtype, common_type(call, 1));
  const Tensor &condition = *call.inputs[0], &a = *call.inputs[1], &b = *call.inputs[2];
  if (condition.dtype() != DType::boolean) return invalid("the condition is {}, not bool", name_of(condition.dtype()));
  if (width_of(dtype) == 0) return not_covered();
  FAKENPU_TRY(allocate_broadcast(call, dtype));
  Tensor& out = call.outputs[0];
  if (out.size() == 0) return {};
  const auto strides = [&](const Tensor& in) { return broadcast_strides(in.shape(), out.rank()); };
  const Strides of_condition = strides(condition), of_a = strides(a), of_b = strides(b);
  Rows rows(out.shape(), {&of_condition, &of_a, &of_b});
  const std::byte* sources[] = {condition.bytes().data(), a.bytes().data(), b.bytes().data()};
  std::byte* to = out.writable_bytes().data();
  with_width(width_of(dtype), [&](auto width) {
    do {
      for (std::int64_t i = 0; i < rows.length(); ++i, to += width) {
        const std::size_t chosen = sources[0][rows.start(0) + i * rows.step(0)] != std::byte{0} ? 1 : 2;
        std::memcpy(to, sources[chosen] + (rows.start(chosen) + i * rows.step(chosen)) * width, width);
      }
    } while (rows.next());
  });
  return {};
}

constexpr Arity two{2, 2};
constexpr Arity several{1, many};

}  // namespace

std::span<const Builtin> binary_operators() {
  static constexpr Builtin table[] = {
      {"Add", two, arithmetic_rule<fold<(operator+)>>, on_numbers<plus>},
      {"And", two, comparison_rule<minimum>, on_booleans<both>},
      {"BitShift", two, same_type_rule},
      {"BitwiseAnd", two, same_type_rule},
      {"BitwiseOr", two, same_type_rule},
      {"BitwiseXor", two, same_type_rule},
      {"Div", two, div_rule, on_numbers<Over{}>},
      {"Equal", two, comparison_rule<is_equal>, equal_kernel},
      {"Greater", two, comparison_rule<is_greater>, on_numbers<greater>},
      {"GreaterOrEqual", two, comparison_rule<is_at_least>, on_numbers<at_least>},
      {"Less", two, comparison_rule<is_less>, on_numbers<less>},
      {"LessOrEqual", two, comparison_rule<is_at_most>, on_numbers<at_most>},
      {"Max", several, arithmetic_rule<fold<maximum>>, on_numbers<most>},
      {"Mean", several, same_type_rule},
      {"Min", several, arithmetic_rule<fold<minimum>>, on_numbers<least>},
      {"Mod", two, arithmetic_rule<remainder_of>},
      {"Mul", two, mul_rule, on_numbers<times>},
      {"Or", two, comparison_rule<maximum>, on_booleans<either>},
      {"PRelu", two, same_type_rule, on_small_floats<sloped>},
      {"Pow", two, first_type_rule, on_small_floats<power>},
      {"Sub", two, arithmetic_rule<fold<(operator-)>>, on_numbers<minus>},
      {"Sum", several, same_type_rule, on_numbers<plus>},
      {"Where", {3, 3}, where_rule, where_kernel},
      {"Xor", two, comparison_rule<is_different>, on_booleans<differ>},
      {.op = "QLinearAdd", .arity = {2, 8}, .rule = quantised_rule, .domain = "com.microsoft"},
      {.op = "QLinearMul", .arity = {2, 8}, .rule = quantised_rule, .domain = "com.microsoft"},
  };
  return table;
}

}  // namespace fakenpu::ops
