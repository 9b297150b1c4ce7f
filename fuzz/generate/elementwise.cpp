// Operators that work on each element, with broadcasting, and those that make constants.

#include <algorithm>
#include <string>

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

void emit_unary(const Site& site, double magnitude, bool nonnegative) {
  site.emit({site.x.id}, {site.x.dtype, site.x.dims, magnitude, nonnegative});
}

void add_copy(const Site& site) { emit_unary(site, site.x.magnitude, site.x.nonnegative); }
void add_negation(const Site& site) { emit_unary(site, site.x.magnitude, false); }
void add_rectifier(const Site& site) { emit_unary(site, site.x.magnitude, true); }
void add_sign(const Site& site) { emit_unary(site, 1, site.x.nonnegative); }
void add_rounding(const Site& site) { emit_unary(site, site.x.magnitude + 1, site.x.nonnegative); }

void add_classification(const Site& site) {
  if (!site.emit({site.x.id}, {DType::boolean, site.x.dims, 1, true}) || site.op != "IsInf") return;
  site.vary("detect_negative", {0, 1});
  site.vary("detect_positive", {0, 1});
}

void add_dropout(const Site& site) {
  Builder& builder = site.builder;
  const bool has_operands = site.opset() >= 12;
  const ValueId ratio = has_operands && site.choices.one_in(3) ? builder.scalar(DType::float32, 0.25) : ValueId();
  const ValueId training = ratio && site.choices.one_in(2) ? builder.scalar(DType::boolean, 0) : ValueId();
  builder.emit("Dropout", {site.x.id, ratio, training}, site.x);
  if (!has_operands) site.vary("ratio", {0.25F});
  if (has_operands && site.choices.one_in(4)) {
    const Operand mask = builder.add_output({DType::boolean, site.x.dims});
    if (site.choices.one_in(2)) builder.excuse(mask.id);
  } else if (site.choices.one_in(3)) {
    builder.omit_output();
  }
}

// A shape for a constant that broadcasts to `dims`.
Shape draw_constant_shape(Choices& choices, const Extents& dims) {
  Shape shape;
  for (std::size_t axis = choices.below(dims.size() + 1); axis < dims.size(); ++axis) {
    shape.push_back(dims[axis].is_fixed() && !choices.one_in(6) ? dims[axis].min : 1);
  }
  return shape;
}

Operand broadcast_constant(const Site& site, DType dtype, const Extents& dims) {
  const auto suits = [&](const Operand& other) { return other.dtype == dtype && broadcast(dims, other.dims); };
  if (site.choices.one_in(2)) {
    if (const auto shared = site.builder.shared_constant(suits)) return *shared;
  }
  return site.builder.constant(dtype, draw_constant_shape(site.choices, dims));
}

// A second operand, and the shape of the result.
struct Partner {
  Operand operand;
  Extents dims;
};

// An input in which one axis is broadcast in some runs only.
Partner stretching_input(const Site& site, DType dtype, const Extents& dims) {
  Extents own = dims;
  Extent& axis = site.choices.element(own);
  axis = site.builder.sizes.one_or(axis);
  const Operand input = site.builder.input(dtype, own);
  return {input, dims};
}

Partner draw_partner(const Site& site, DType dtype, const Extents& dims, bool exact = false) {
  Builder& builder = site.builder;
  const auto with = [&](const Operand& other) { return Partner{other, *broadcast(dims, other.dims)}; };
  const bool plain = builder.features.plain_dag;
  if (plain || site.choices.percent(72)) {
    const bool twice = site.choices.one_in(8);
    const auto found = builder.pick_partner([&](const Operand& other) {
      return other.dtype == dtype && (twice || other.id != site.x.id) && !(exact && other.rounded) &&
             broadcast(dims, other.dims);
    });
    if (found) return with(*found);
  }
  if (can_feed(dims) && (plain || site.choices.one_in(5))) {
    if (!dims.empty() && !plain && site.choices.one_in(3)) return stretching_input(site, dtype, dims);
    return with(builder.input(dtype, dims));
  }
  return with(broadcast_constant(site, dtype, dims));
}

void emit_binary(const Site& site, const Partner& other, const Operand& y) {
  if (!site.builder.fits(y)) return;
  const bool swap = site.choices.one_in(2);
  site.builder.emit(site.op, {swap ? other.operand.id : site.x.id, swap ? site.x.id : other.operand.id}, y);
}

void add_sum_of_two(const Site& site) {
  const Partner other = draw_partner(site, site.x.dtype, site.x.dims);
  emit_binary(site, other, {site.x.dtype, other.dims, site.x.magnitude + other.operand.magnitude});
}

void add_product(const Site& site) {
  const Partner other = draw_partner(site, site.x.dtype, site.x.dims);
  // The magnitudes of a Loop are known only while each iteration is linear in the state.
  if (site.x.carried && other.operand.carried) return;
  emit_binary(site, other, {site.x.dtype, other.dims, site.x.magnitude * other.operand.magnitude});
}

// On operands of its own, since a device may saturate where a CPU wraps.
void add_short_arithmetic(const Site& site) {
  const DType dtype = site.x.dtype;
  const ValueId first = site.builder.input_within(dtype, site.x.dims, 100, 180).id;
  site.emit({first, site.ranged(dtype, site.x.dims, 0, 100)}, {dtype, site.x.dims, 18'000, true});
}

// Constants are at least 1/8 from zero.
void add_quotient(const Site& site) {
  Builder& builder = site.builder;
  const bool is_fraction = is_float(site.x.dtype);
  const Operand y{site.x.dtype, site.x.dims, site.x.magnitude * 8, false, is_fraction && builder.features.own_kernels};
  if (!builder.fits(y)) return;
  builder.emit("Div", {site.x.id, builder.constant(y.dtype, draw_constant_shape(site.choices, y.dims)).id}, y);
}

// Min, Max, Sum and Mean.
void add_variadic(const Site& site) {
  Builder& builder = site.builder;
  ValueIds inputs{site.x.id};
  if (!is_float(site.x.dtype) && site.opset() < 12) return;
  Operand y{site.x.dtype, site.x.dims, site.x.magnitude};
  for (int more = builder.features.plain_dag ? 1 : site.choices.one_of({1, 1, 1, 2, 2, 4, 0}); more > 0; --more) {
    const Partner other = draw_partner(site, y.dtype, y.dims);
    const double magnitude = other.operand.magnitude;
    y = {y.dtype, other.dims,
         site.op == "Sum" || site.op == "Mean" ? y.magnitude + magnitude : std::max(y.magnitude, magnitude)};
    if (!builder.fits(y)) return;
    inputs.push_back(other.operand.id);
  }
  site.choices.shuffle(inputs);
  builder.emit(site.op, inputs, y);
}

void add_clip(const Site& site) {
  Builder& builder = site.builder;
  const DType dtype = site.x.dtype;
  if ((!is_float(dtype) || dtype == DType::float64) && site.opset() < 12) return;
  if (site.choices.one_in(2)) {
    const int low = dtype == DType::uint8 ? 1 : site.choices.one_of({0, 0, -1, -1, -3, -6});
    const int high = low == -1 ? 1 : 6;
    builder.emit("Clip", {site.x.id, builder.scalar(dtype, low), builder.scalar(dtype, high)},
                 {dtype, site.x.dims, 6, low >= 0});
    return;
  }
  const Operand limit = builder.constant(dtype, {});
  const Operand y{dtype, site.x.dims, std::max(site.x.magnitude, limit.magnitude)};
  builder.emit("Clip", site.choices.one_in(3) ? ValueIds{site.x.id, {}, limit.id} : ValueIds{site.x.id, limit.id}, y);
}

void add_power(const Site& site) {
  const int exponent = site.choices.one_of({0, 1, 2, 2, 3});
  if (site.x.carried) return;
  double magnitude = 1;
  for (int left = exponent; left > 0; --left) magnitude *= std::max(site.x.magnitude, 1.0);
  const bool is_root = exponent == 1 && site.x.nonnegative && !site.x.rounded;
  const bool is_mixed = !is_root && site.opset() >= 12 && site.x.dtype == DType::float32 &&
                        site.builder.has(DType::int64) && site.choices.one_in(6);
  const Operand y = site.rounded(site.x.dims, magnitude);
  if (!site.builder.fits(y)) return;
  site.emit({site.x.id, site.builder.scalar(is_mixed ? DType::int64 : y.dtype, is_root ? 0.5 : exponent)}, y);
}

void add_prelu(const Site& site) {
  const Operand y{site.x.dtype, site.x.dims, site.weighted(1)};
  if (site.builder.fits(y)) site.emit({site.x.id, site.weights(draw_constant_shape(site.choices, y.dims))}, y);
}

void add_remainder(const Site& site) {
  const Operand divisor = site.builder.constant(site.x.dtype, draw_constant_shape(site.choices, site.x.dims));
  if (!site.emit({site.x.id, divisor.id}, {site.x.dtype, site.x.dims, divisor.magnitude})) return;
  site.state("fmod", is_float(site.x.dtype) || site.choices.one_in(2) ? 1 : 0, 0);
}

void add_bitwise(const Site& site) {
  if (site.op == "BitwiseNot") return emit_unary(site, site.x.magnitude + filled_magnitude(site.x.dtype, true), false);
  const Partner other = draw_partner(site, site.x.dtype, site.x.dims);
  if (site.x.carried || other.operand.carried) return;
  emit_binary(site, other, {site.x.dtype, other.dims, 2 * std::max(site.x.magnitude, other.operand.magnitude) + 1});
}

void add_shift(const Site& site) {
  const ValueId bits = site.ranged(site.x.dtype, extents_of(draw_constant_shape(site.choices, site.x.dims)), 0, 7);
  if (site.emit({site.x.id, bits}, {site.x.dtype, site.x.dims, 255}))
    site.builder.set("direction", std::string(site.choices.one_of({"LEFT", "RIGHT"})));
}

// Comparisons, And, Or and Xor.
void add_predicate(const Site& site) {
  const Partner other = draw_partner(site, site.x.dtype, site.x.dims, /*exact=*/true);
  emit_binary(site, other, {DType::boolean, other.dims, 1, true});
}

void add_where(const Site& site) {
  const Partner condition = draw_partner(site, DType::boolean, site.x.dims);
  if (!site.builder.fits(site.x.with(condition.dims))) return;
  const Partner other = draw_partner(site, site.x.dtype, condition.dims);
  const Operand y{site.x.dtype, other.dims, std::max(site.x.magnitude, other.operand.magnitude)};
  if (site.builder.fits(y)) site.builder.emit("Where", {condition.operand.id, site.x.id, other.operand.id}, y);
}

// ONNX leaves open what becomes of a number that the new type cannot hold.
bool can_hold(DType dtype, const Operand& x) {
  if (!is_integer(dtype) || bits_of(dtype) > 16) return true;
  return !x.carried && x.magnitude < 1 << (bits_of(dtype) - 1) && (x.nonnegative || is_signed_integer(dtype));
}

void add_cast(const Site& site) {
  using enum DType;
  Builder& builder = site.builder;
  const auto others =
      list_of(builder.features.types & any_type & ~(site.opset() < bfloat16_opset ? only(bfloat16) : 0));
  const DType to = site.choices.one_in(3) ? site.choices.element(others)
                   : site.x.dtype != float32 && !site.choices.one_in(4)
                       ? float32
                       : site.choices.one_of({int32, int64, int64, boolean, float32});
  const bool narrows = to == bfloat16 || to == float16;
  const Operand y{to, site.x.dims, to == boolean ? 1 : site.x.magnitude * (narrows ? 1.01 : 1), site.x.nonnegative};
  if (!can_hold(to, site.x) || !builder.fits(y)) return;
  builder.emit(site.op, {site.x.id, site.op == "CastLike" ? builder.constant(to, {}).id : ValueId()}, y);
  if (site.op == "Cast") builder.set("to", std::int64_t{static_cast<int>(to)});
}

void add_promoted_constant(const Site& site) { site.builder.promote_literal(); }

void add_constant(const Site& site) {
  Builder& builder = site.builder;
  const DType dtype = site.x.dtype;
  const bool whole = builder.features.whole_numbers;
  const Shape shape = draw_constant_shape(site.choices, site.x.dims);
  const Operand y{dtype, extents_of(shape), filled_magnitude(dtype, whole)};
  if (site.op == "Constant") {
    builder.share(builder.emit(site.op, {}, y).id);
    builder.set("value", filled_tensor(dtype, shape, site.choices.seed(), Fill::distinct, whole));
  } else if (!shape.empty()) {
    builder.emit(site.op, {builder.indices({shape.begin(), shape.end()})}, y);
    builder.set("value", filled_tensor(dtype, {1}, site.choices.seed(), Fill::distinct, whole));
  }
}

}  // namespace

std::span<const Recipe> elementwise_recipes() {
  using enum Family;
  constexpr Want any_float{.types = floats};
  constexpr Want any_number{.types = numbers};
  constexpr Want exact_float{.types = floats, .exact = true};
  constexpr Want exact_number{.types = numbers, .exact = true};
  constexpr Want whole_number{.types = integers | bytes | shorts};
  constexpr Want short_integer{.types = shorts, .feedable = true};
  static constexpr Recipe recipes[] = {
      {"Identity", arithmetic, 1, add_copy, {}, 7},
      {"Neg", arithmetic, 3, add_negation, any_number, 7},
      {"Abs", arithmetic, 1, add_rectifier, {.types = numbers | shorts}, 7},
      {"Relu", arithmetic, 2, add_rectifier, any_float, 7},
      {"Add", arithmetic, 4, add_sum_of_two, any_number, 7},
      {"Sub", arithmetic, 3, add_sum_of_two, any_number, 7},
      {"Mul", arithmetic, 2, add_product, any_number, 7},
      {"Min", arithmetic, 1, add_variadic, any_number},
      {"Max", arithmetic, 1, add_variadic, any_number},
      {"Sum", arithmetic, 1, add_variadic, any_float},
      {"Add", logic, 1, add_short_arithmetic, short_integer, 14},
      {"Sub", logic, 1, add_short_arithmetic, short_integer, 14},
      {"Mul", logic, 1, add_short_arithmetic, short_integer, 14},
      {"Sign", logic, 1, add_sign, exact_number},
      {"Floor", logic, 1, add_rounding, exact_float},
      {"Ceil", logic, 1, add_rounding, exact_float},
      {"Round", logic, 1, add_rounding, exact_float},
      {"Equal", logic, 1, add_predicate, {.types = numbers | bools, .exact = true}},
      {"Less", logic, 1, add_predicate, exact_number},
      {"Greater", logic, 1, add_predicate, exact_number},
      {"LessOrEqual", logic, 1, add_predicate, exact_number, 12},
      {"GreaterOrEqual", logic, 1, add_predicate, exact_number, 12},
      {"Not", logic, 1, add_copy, {.types = bools}},
      {"And", logic, 1, add_predicate, {.types = bools}},
      {"Or", logic, 1, add_predicate, {.types = bools}},
      {"Xor", logic, 1, add_predicate, {.types = bools}},
      {"Where", logic, 4, add_where, {.types = numbers | only(DType::uint8)}},
      {"Cast", logic, 4, add_cast, {.exact = true}},
      {"Cast", data_dependent, 1, add_cast, {.types = only(DType::int64)}},
      {"Constant", constants, 3, add_constant, any_number},
      {"Constant", constants, 3, add_promoted_constant, {}},
      {"Constant", quantised, 2, add_promoted_constant, {}},
      {"ConstantOfShape", constants, 1, add_constant, {.types = numbers, .rank_from = 1}},
      {"Clip", constants, 3, add_clip, {.types = numbers | bytes}},
      {"Div", constants, 2, add_quotient, any_number},
      {"Dropout", constants, 3, add_dropout, any_float},
      {"Dropout", layout, 1, add_dropout, any_float},
      {"Clip", layout, 1, add_clip, any_float},
      {"Pow", activation, 2, add_power, any_float},
      {"PRelu", activation, 2, add_prelu, {.types = singles}},
      {"Mean", long_tail, 1, add_variadic, {.types = singles}},
      {"Mod", long_tail, 2, add_remainder, {.types = numbers | bytes | shorts, .exact = true}},
      {"IsNaN", long_tail, 1, add_classification, any_float},
      {"IsInf", long_tail, 1, add_classification, {.types = only(DType::float32) | only(DType::float64)}},
      {"CastLike", long_tail, 1, add_cast, exact_number, 15},
      {"BitShift", long_tail, 1, add_shift, {.types = only(DType::uint8)}},
      {"BitwiseAnd", long_tail, 1, add_bitwise, whole_number, 18},
      {"BitwiseOr", long_tail, 1, add_bitwise, whole_number, 18},
      {"BitwiseXor", long_tail, 1, add_bitwise, whole_number, 18},
      {"BitwiseNot", long_tail, 1, add_bitwise, whole_number, 18},
  };
  return recipes;
}

}  // namespace fakenpu::generation
