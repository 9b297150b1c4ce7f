// Operators that work on each element, with broadcasting, and those that make constants.

#include "fuzz/generate/recipe.h"

namespace fakenpu::generation {
namespace {

void emit_unary(const Site& site, double magnitude, bool nonnegative, bool rounds = false) {
  const Operand y{site.x.dtype, site.x.dims, magnitude, nonnegative, rounds && site.builder.features.own_kernels};
  if (site.builder.fits(y)) site.builder.emit(site.op, {site.x.id}, y);
}

void add_copy(const Site& site) { emit_unary(site, site.x.magnitude, site.x.nonnegative); }
void add_negation(const Site& site) { emit_unary(site, site.x.magnitude, false); }
void add_rectifier(const Site& site) { emit_unary(site, site.x.magnitude, true); }
void add_sign(const Site& site) { emit_unary(site, 1, site.x.nonnegative); }
void add_rounding(const Site& site) { emit_unary(site, site.x.magnitude + 1, site.x.nonnegative); }
void add_root(const Site& site) { emit_unary(site, std::max(site.x.magnitude, 1.0), true, /*rounds=*/true); }
void add_saturation(const Site& site) { emit_unary(site, 1, site.op == "Sigmoid", /*rounds=*/true); }
void add_activation(const Site& site) { emit_unary(site, site.x.magnitude + 1, false, /*rounds=*/true); }

void add_exp(const Site& site) {
  Builder& builder = site.builder;
  const bool small = site.x.magnitude <= 8 && !site.x.carried;
  // Whole numbers are too large for it, but for those of a list of operators that holds nothing else.
  if (!small && !builder.features.own_kernels) return;
  const ValueId x = small ? site.x.id : builder.varying_input(scalar_tensor(DType::float32, 0), 0, -8, 8);
  builder.emit("Exp", {x}, {DType::float32, small ? site.x.dims : Extents(), 3000, true, builder.features.own_kernels});
}

void add_dropout(const Site& site) {
  Builder& builder = site.builder;
  const ValueId ratio = site.choices.one_in(3) ? builder.literal(scalar_tensor(DType::float32, 0.25)) : ValueId();
  const ValueId training =
      ratio && site.choices.one_in(2) ? builder.literal(scalar_tensor(DType::boolean, 0)) : ValueId();
  builder.emit("Dropout", {site.x.id, ratio, training}, site.x);
  if (site.choices.one_in(4)) {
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
  if (Sizes::can_feed(dims) && (plain || site.choices.one_in(5))) {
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

// Constants are at least 1/8 from zero.
void add_quotient(const Site& site) {
  Builder& builder = site.builder;
  const bool is_fraction = site.x.dtype == DType::float32;
  const Operand y{site.x.dtype, site.x.dims, site.x.magnitude * 8, false, is_fraction && builder.features.own_kernels};
  if (!builder.fits(y)) return;
  builder.emit("Div", {site.x.id, builder.constant(y.dtype, draw_constant_shape(site.choices, y.dims)).id}, y);
}

// Min, Max and Sum.
void add_variadic(const Site& site) {
  Builder& builder = site.builder;
  ValueIds inputs{site.x.id};
  Operand y{site.x.dtype, site.x.dims, site.x.magnitude};
  for (int more = builder.features.plain_dag ? 1 : site.choices.one_of({1, 1, 1, 2, 2, 4, 0}); more > 0; --more) {
    const Partner other = draw_partner(site, y.dtype, y.dims);
    const double magnitude = other.operand.magnitude;
    y = {y.dtype, other.dims, site.op == "Sum" ? y.magnitude + magnitude : std::max(y.magnitude, magnitude)};
    if (!builder.fits(y)) return;
    inputs.push_back(other.operand.id);
  }
  site.choices.shuffle(inputs);
  builder.emit(site.op, inputs, y);
}

void add_clip(const Site& site) {
  Builder& builder = site.builder;
  const DType dtype = site.x.dtype;
  if (site.choices.one_in(3)) {
    const ValueId low = builder.literal(scalar_tensor(dtype, -site.choices.between(0, 6)));
    builder.emit("Clip", {site.x.id, low, builder.literal(scalar_tensor(dtype, 6))}, {dtype, site.x.dims, 6});
    return;
  }
  const Operand limit = builder.constant(dtype, {});
  const Operand y{dtype, site.x.dims, std::max(site.x.magnitude, limit.magnitude)};
  builder.emit("Clip", site.choices.one_in(3) ? ValueIds{site.x.id, {}, limit.id} : ValueIds{site.x.id, limit.id}, y);
}

// Comparisons, And and Or.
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

void add_cast(const Site& site) {
  using enum DType;
  const DType to = site.x.dtype != float32 && !site.choices.one_in(4)
                       ? float32
                       : site.choices.one_of({int32, int64, int64, boolean, float32});
  site.builder.emit("Cast", {site.x.id}, {to, site.x.dims, to == boolean ? 1 : site.x.magnitude, site.x.nonnegative});
  site.builder.set("to", std::int64_t{static_cast<int>(to)});
}

void add_constant(const Site& site) {
  Builder& builder = site.builder;
  const DType dtype = site.x.dtype;
  const bool whole = builder.features.own_kernels;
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
  static constexpr Recipe recipes[] = {
      {"Identity", arithmetic, 1, add_copy, {}},
      {"Neg", arithmetic, 3, add_negation, any_number},
      {"Abs", arithmetic, 1, add_rectifier, any_number},
      {"Relu", arithmetic, 2, add_rectifier, any_float},
      {"Sqrt", arithmetic, 1, add_root, {.types = floats, .exact = true, .nonnegative = true}, Use::native},
      {"Exp", arithmetic, 1, add_exp, any_float, Use::native},
      {"Sigmoid", arithmetic, 1, add_saturation, any_float, Use::native},
      {"Tanh", arithmetic, 1, add_saturation, any_float, Use::native},
      {"Add", arithmetic, 4, add_sum_of_two, any_number},
      {"Sub", arithmetic, 3, add_sum_of_two, any_number},
      {"Mul", arithmetic, 2, add_product, any_number},
      {"Min", arithmetic, 1, add_variadic, any_number},
      {"Max", arithmetic, 1, add_variadic, any_number},
      {"Sum", arithmetic, 1, add_variadic, any_float},
      {"Sign", logic, 1, add_sign, exact_number},
      {"Floor", logic, 1, add_rounding, exact_float},
      {"Ceil", logic, 1, add_rounding, exact_float},
      {"Equal", logic, 1, add_predicate, exact_number},
      {"Less", logic, 1, add_predicate, exact_number},
      {"Greater", logic, 1, add_predicate, exact_number},
      {"Not", logic, 1, add_copy, {.types = bools}},
      {"And", logic, 1, add_predicate, {.types = bools}},
      {"Or", logic, 1, add_predicate, {.types = bools}},
      {"Where", logic, 3, add_where, any_number},
      {"Cast", logic, 3, add_cast, {.exact = true}},
      {"Cast", data_dependent, 1, add_cast, {.types = only(DType::int64)}},
      {"Constant", constants, 3, add_constant, any_number},
      {"ConstantOfShape", constants, 1, add_constant, {.types = numbers, .rank_from = 1}},
      {"Clip", constants, 3, add_clip, any_number},
      {"Div", constants, 2, add_quotient, any_number, Use::native},
      {"Dropout", constants, 3, add_dropout, any_float},
      {"Dropout", layout, 1, add_dropout, any_float},
      {"Clip", layout, 1, add_clip, any_float},
      {"Sin", network, 1, add_saturation, any_float, Use::on_request},
      {"Cos", network, 1, add_saturation, any_float, Use::on_request},
      {"Erf", network, 1, add_saturation, any_float, Use::on_request},
      {"HardSigmoid", network, 1, add_saturation, any_float, Use::on_request},
      {"Softmax", network, 1, add_saturation, {.types = floats, .rank_from = 1, .nonempty = true}, Use::on_request},
      {"Elu", network, 1, add_activation, any_float, Use::on_request},
      {"HardSwish", network, 1, add_activation, any_float, Use::on_request},
      {"LeakyRelu", network, 1, add_activation, any_float, Use::on_request},
      {"Softplus", network, 1, add_activation, any_float, Use::on_request},
  };
  return recipes;
}

}  // namespace fakenpu::generation
