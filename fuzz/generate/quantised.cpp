// QuantizeLinear, DequantizeLinear, and the groups that they form round an operator.

#include "fuzz/generate/recipe.h"

namespace fakenpu::generation {
namespace {

// Scales are powers of two, so dividing by one is exact. They are whole where all values must be.
double draw_scale(const Site& site) {
  return site.builder.features.own_kernels ? site.choices.one_of({1.0, 2.0})
                                           : site.choices.one_of({0.03125, 0.0625, 0.5});
}

ValueId zero_point(const Site& site, DType dtype) {
  const double middle = dtype == DType::uint8 ? 128 : 0;
  return site.builder.literal(scalar_tensor(dtype, middle + site.choices.between(-2, 2)));
}

Operand quantise(const Site& site, const Operand& value, double scale) {
  Builder& builder = site.builder;
  const DType dtype = site.choices.one_of({DType::uint8, DType::uint8, DType::int8});
  const ValueIds inputs{value.id, builder.literal(scalar_tensor(DType::float32, scale)), zero_point(site, dtype)};
  return builder.emit("QuantizeLinear", inputs, {dtype, value.dims, 255});
}

Operand dequantise(const Site& site, const Operand& value) {
  Builder& builder = site.builder;
  const double scale = draw_scale(site);
  const ValueIds inputs{value.id, builder.literal(scalar_tensor(DType::float32, scale)),
                        site.choices.one_in(4) ? ValueId() : zero_point(site, value.dtype)};
  return builder.emit("DequantizeLinear", inputs, {DType::float32, value.dims, 255 * scale});
}

void add_quantise(const Site& site) { quantise(site, site.x, draw_scale(site)); }
void add_dequantise(const Site& site) { dequantise(site, site.x); }

// A Relu, and a QuantizeLinear whose lowest level is 0, which lets the Relu into its group.
Operand rectify_and_quantise(const Site& site, const Operand& value, double scale) {
  Builder& builder = site.builder;
  const Operand rectified = builder.emit("Relu", {value.id}, value);
  builder.seal(rectified.id);
  const ValueIds inputs{rectified.id, builder.literal(scalar_tensor(DType::float32, scale)),
                        builder.literal(scalar_tensor(DType::uint8, 0))};
  return builder.emit("QuantizeLinear", inputs, {DType::uint8, value.dims, 255});
}

// Most groups are closed to other readers, which would break them up.
void mostly_seal(const Site& site, const Operand& value) {
  if (!site.choices.one_in(6)) site.builder.seal(value.id);
}

// The operator of a group, with a dequantised weight or a second activation if `room` is 2 or more.
Operand emit_core(const Site& site, const Operand& x, int room) {
  Builder& builder = site.builder;
  const auto op = site.choices.one_of<std::string_view>({"MatMul", "MatMul", "Add", "Add", "Mul", "Relu", "Neg"});
  const auto is_activation = [&](const Operand& other) {
    return other.id != x.id && builder.producer_op(other.id) == "DequantizeLinear" && same_dims(other.dims, x.dims);
  };
  if (const auto other = op == "Add" && builder.allows(op) ? builder.newest(is_activation) : std::nullopt) {
    return builder.emit(op, {x.id, other->id}, {DType::float32, x.dims, x.magnitude + other->magnitude});
  }
  const int inner = x.rank() > 0 && x.dims.back().is_fixed() ? x.dims.back().min : 0;
  const bool has_weight =
      op == "MatMul" ? inner > 0 && inner <= 8 && elements_min(x.dims) > 0 : op == "Add" || op == "Mul";
  if (!has_weight || room < 2 || !builder.allows(op)) {
    const std::string_view unary = op == "Relu" ? op : "Neg";
    return builder.allows(unary) ? builder.emit(unary, {x.id}, x) : x;
  }
  const Shape shape = op == "MatMul" ? Shape{inner, site.choices.between(1, inner)} : Shape{std::max(inner, 1)};
  const DType dtype = site.choices.one_of({DType::uint8, DType::int8});
  const Operand weight = dequantise(site, builder.constant(dtype, inner == 0 ? Shape() : shape));
  mostly_seal(site, weight);
  Operand y{DType::float32, x.dims, (x.magnitude + 1) * (weight.magnitude + 1) * (op == "MatMul" ? inner : 1)};
  if (op == "MatMul") y.dims.back() = weight.dims.back();
  return builder.emit(op, {x.id, weight.id}, y);
}

void add_group(const Site& site) {
  Builder& builder = site.builder;
  const int end = builder.node_count() + site.room;
  const auto is_dequantised = [&](const Operand& other) { return builder.producer_op(other.id) == "DequantizeLinear"; };
  std::optional<Operand> x = site.choices.one_in(2) ? builder.newest(is_dequantised) : std::nullopt;
  const bool from_float = site.x.dtype == DType::float32;
  if (!site.can_add(x ? 2 : from_float ? 4 : 3, {"DequantizeLinear"})) return;
  if (!x) {
    x = dequantise(site, from_float ? quantise(site, site.x, draw_scale(site)) : site.x);
    mostly_seal(site, *x);
  }
  const Operand y = emit_core(site, *x, end - builder.node_count() - 1);
  mostly_seal(site, y);
  // A scale under which few elements saturate.
  double scale = builder.features.own_kernels ? 1 : 0.03125;
  while (scale * 1024 < y.magnitude) scale *= 2;
  const bool rectifies = builder.node_count() + 2 <= end && builder.allows("Relu") && site.choices.one_in(4);
  const Operand result = rectifies ? rectify_and_quantise(site, y, scale) : quantise(site, y, scale);
  if (builder.node_count() < end && site.choices.one_in(3)) dequantise(site, result);
}

}  // namespace

std::span<const Recipe> quantised_recipes() {
  static constexpr Recipe recipes[] = {
      {"QuantizeLinear", Family::quantised, 1, add_quantise, {.types = floats, .exact = true}, Use::unoptimised},
      {"DequantizeLinear", Family::quantised, 2, add_dequantise, {.types = bytes}, Use::unoptimised},
      {"QuantizeLinear", Family::quantised, 5, add_group, {.types = floats | bytes, .exact = true}, Use::unoptimised},
      {"QuantizeLinear", Family::quantised, 5, add_group, {.types = bytes}, Use::unoptimised},
  };
  return recipes;
}

}  // namespace fakenpu::generation
