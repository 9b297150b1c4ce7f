// QuantizeLinear, DequantizeLinear, and the groups that they form round an operator.

#include "fuzz/generate/quantised.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "fuzz/generate/grower.h"
#include "fuzz/generate/recipes.h"
#include "sim/ops/traits.h"

namespace fakenpu::generation {
namespace {

// How the levels of a tensor stand for numbers. Scales are powers of two, so dividing by one is exact.
struct Encoding {
  DType levels = DType::uint8;
  DType numbers = DType::float32;
  double scale = 1;  // the largest
  Shape shape;       // of the scales
  std::size_t axis = 0;
  int block = 0;
  ValueId scales;
  ValueId zero_points;

  double magnitude() const { return scale * (levels == DType::int32 ? 1024 : 1 << bits_of(levels)); }
};

DType draw_levels(const Site& site, bool for_weights) {
  using enum DType;
  const DType wide = for_weights ? site.choices.one_of({int4, uint4, int16})
                                 : site.choices.one_of({uint16, uint16, int16, uint4, int4});
  // Operators with a domain need more than 16 levels to stay inside it.
  const bool may_be_wide =
      site.opset() >= 21 && site.builder.has(wide) && (for_weights || bits_of(wide) > 4 || site.op == "QuantizeLinear");
  return may_be_wide && site.choices.one_in(2) ? wide : site.choices.one_of({uint8, for_weights ? int8 : uint8, int8});
}

// A scale under which few elements saturate.
double scale_for(DType levels, double magnitude) {
  double scale = 1.0 / 1024;
  while (scale * (1 << (bits_of(levels) - 1)) <= magnitude) scale *= 2;
  return scale;
}

// Per tensor, per channel or per block.
void draw_granularity(const Site& site, const Extents& dims, Encoding& encoding) {
  if (dims.empty() || site.opset() < 13 || !site.choices.one_in(2)) return;
  encoding.axis = site.choices.one_in(2) ? 0 : site.choices.below(dims.size());
  const Extent& dim = dims[encoding.axis];
  if (!dim.is_fixed() || dim.min < 2 || dim.min > 16) return;
  encoding.shape = {dim.min};
  const std::optional<Shape> shape = fixed_shape(dims);
  if (!shape || elements_min(dims) == 0 || elements_max(dims) > 512 || dim.min < 3 || site.opset() < 21 ||
      site.op.contains('.') || !site.choices.one_in(2))
    return;
  encoding.block = 2;
  encoding.shape = *shape;
  encoding.shape[encoding.axis] = (dim.min + 1) / 2;
}

int middle_level(DType levels) { return is_signed_integer(levels) ? 0 : 1 << (bits_of(levels) - 1); }

void add_parameters(const Site& site, Encoding& encoding, int zero_point) {
  Builder& builder = site.builder;
  Tensor scales(encoding.numbers, encoding.shape);
  for (std::size_t i = 0; i < scales.size(); ++i) scales.set_number(i, encoding.scale / (i % 2 == 0 ? 1 : 2));
  const bool is_fed = encoding.scale >= 1 && encoding.scale < 1024 && site.choices.one_in(8);
  const auto fed = static_cast<int>(encoding.scale);
  encoding.scales = is_fed ? builder.varying_input(scales, 0, fed, fed) : builder.literal(scales);
  if (zero_point != 0 || encoding.levels != DType::uint8 || site.choices.one_in(2))
    encoding.zero_points = builder.literal(ranged_tensor(encoding.levels, encoding.shape, 0, zero_point, zero_point));
}

Operand emit_conversion(const Site& site, std::string_view op, ValueId from, const Encoding& encoding,
                        const Operand& y) {
  const Operand result = site.builder.emit(op, {from, encoding.scales, encoding.zero_points}, y);
  if (!encoding.shape.empty()) site.state_axis(encoding.axis, y.rank(), 1);
  if (encoding.block != 0) site.builder.set("block_size", std::int64_t{encoding.block});
  return result;
}

Operand emit_quantise(const Site& site, const Operand& value, const Encoding& encoding,
                      std::string_view op = "QuantizeLinear") {
  const bool names_type = site.opset() >= 21 && op == "QuantizeLinear" &&
                          site.builder.features.traits.operators.empty() && site.choices.one_in(6);
  const Operand levels = emit_conversion(site, op, value.id, encoding,
                                         {encoding.levels, value.dims, filled_magnitude(encoding.levels, true)});
  if (names_type) site.builder.set("output_dtype", std::int64_t{static_cast<int>(encoding.levels)});
  return levels;
}

Operand emit_dequantise(const Site& site, const Operand& value, const Encoding& encoding,
                        std::string_view op = "DequantizeLinear") {
  return emit_conversion(site, op, value.id, encoding, {encoding.numbers, value.dims, encoding.magnitude()});
}

Encoding encode_activation(const Site& site, const Operand& value, DType levels) {
  Encoding encoding{levels, value.dtype, scale_for(levels, value.magnitude)};
  add_parameters(site, encoding, middle_level(levels) + (bits_of(levels) > 4 ? site.choices.between(-2, 2) : 0));
  return encoding;
}

// A Relu or Clip belongs to the group if the QuantizeLinear saturates wherever it would clamp. So the limits lie at the
// outermost levels, or just inside, or well past.
std::pair<Operand, Encoding> emit_rectifier(const Site& site, const Operand& y, DType levels) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  Encoding encoding{levels, y.dtype, scale_for(levels, y.magnitude)};
  const int below_zero = choices.one_of({0, 0, 0, 1});
  add_parameters(site, encoding, middle_level(levels) - (1 << (bits_of(levels) - 1)) + below_zero);
  if (!builder.allows("Clip") || choices.one_in(2)) return {builder.emit("Relu", {y.id}, y), encoding};
  const auto limit = [&](int steps) {
    return choices.one_in(8) ? ValueId() : builder.scalar(y.dtype, steps * encoding.scale);
  };
  const int above_zero = (1 << bits_of(levels)) - 1 - below_zero;
  const ValueIds inputs{y.id, limit(choices.one_of({0, -below_zero, -2})),
                        limit(choices.one_of({above_zero, above_zero - 1, above_zero / 4, 2 * above_zero}))};
  return {builder.emit("Clip", inputs, y), encoding};
}

// Most groups are closed to other readers, which would break them up.
ValueId mostly_sealed(const Site& site, const Operand& value) {
  if (!site.choices.one_in(6)) site.builder.seal(value.id);
  return value.id;
}

// The same weights as levels, behind a DequantizeLinear. None is rounded to zero, since it may be a divisor.
ValueId dequantised_weights(const Site& site, const Tensor& weights, bool is_bias) {
  Builder& builder = site.builder;
  const Extents dims = extents_of(weights.shape());
  double magnitude = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) magnitude = std::max(magnitude, std::abs(weights.number(i)));
  Encoding encoding{is_bias && builder.has(DType::int32) ? DType::int32 : draw_levels(site, true)};
  encoding.scale = 2 * scale_for(encoding.levels == DType::int32 ? DType::int8 : encoding.levels, magnitude);
  if (!is_bias) draw_granularity(site, dims, encoding);
  const int zero_point = middle_level(encoding.levels);
  Tensor levels = ranged_tensor(encoding.levels, weights.shape(), 0, 0, 0);
  for (std::size_t i = 0; i < levels.size(); ++i)
    levels.set_number(
        i, zero_point + std::copysign(std::ceil(std::abs(weights.number(i)) / encoding.scale), weights.number(i)));
  add_parameters(site, encoding, zero_point);
  return mostly_sealed(site, emit_dequantise(site, builder.operand(builder.literal(levels)), encoding));
}

Encoding draw_lone_encoding(const Site& site, DType levels, DType dtype, double scale) {
  Encoding encoding{levels, dtype, scale};
  draw_granularity(site, site.x.dims, encoding);
  add_parameters(
      site, encoding,
      site.choices.one_in(4) || levels == DType::int32 ? 0 : middle_level(levels) + site.choices.between(-2, 2));
  return encoding;
}

void add_quantise(const Site& site) {
  if (site.x.dtype == DType::float16 && site.opset() < 19) return;
  const DType levels = draw_levels(site, false);
  const double scale = scale_for(levels, site.x.magnitude) / site.choices.one_of({1, 1, 4});
  emit_quantise(site, site.x, draw_lone_encoding(site, levels, site.x.dtype, scale), site.op);
}

void add_dequantise(const Site& site) {
  const bool gives_half =
      site.builder.features.float_type == DType::float16 && site.opset() >= 19 && !site.op.contains('.');
  const double scale = bits_of(site.x.dtype) > 8 ? 1.0 / 1024 : site.choices.one_of({0.03125, 0.5, 1.0, 2.0});
  emit_dequantise(site, site.x,
                  draw_lone_encoding(site, site.x.dtype, gives_half ? DType::float16 : DType::float32, scale), site.op);
}

// The scale is the largest element of the operand, and so is computed anew in each run.
void add_computed_scale(const Site& site) {
  Builder& builder = site.builder;
  if (!site.can_add(4, {"ReduceMax", "Max", "DequantizeLinear"}) || site.x.carried) return;
  const Operand largest = builder.emit("ReduceMax", {site.x.id}, site.x.with({}));
  builder.set("keepdims", std::int64_t{0});
  const Operand scale =
      builder.emit("Max", {largest.id, builder.scalar(DType::float32, 1)}, {DType::float32, {}, largest.magnitude + 1});
  const Encoding encoding{.levels = DType::int8, .scales = scale.id, .zero_points = builder.scalar(DType::int8, 0)};
  const Operand levels = emit_quantise(site, site.x, encoding);
  builder.emit("DequantizeLinear", {levels.id, scale.id, encoding.zero_points},
               site.rounded(site.x.dims, 2 * scale.magnitude));
}

void add_group(const Site& site) {
  Builder& builder = site.builder;
  const int end = builder.node_count() + site.room;
  const auto is_dequantised = [&](const Operand& other) {
    return other.dtype == DType::float32 && builder.producer_op(other.id) == "DequantizeLinear";
  };
  std::optional<Operand> x = site.choices.one_in(2) ? builder.newest(is_dequantised) : std::nullopt;
  const bool from_float = site.x.dtype == DType::float32;
  if (!site.can_add(x ? 2 : from_float ? 4 : 3, {"DequantizeLinear"})) return;
  if (!x && !from_float) {
    Encoding encoding{site.x.dtype, DType::float32, site.choices.one_of({0.03125, 0.0625, 0.5})};
    add_parameters(site, encoding, middle_level(encoding.levels));
    x = emit_dequantise(site, site.x, encoding);
    mostly_sealed(site, *x);
  }
  if (site.grower.apply_quantisable(x.value_or(site.x))) quantise_last_node(site, end - builder.node_count());
}

}  // namespace

NodeId quantise_last_node(const Site& site, int room) {
  Builder& builder = site.builder;
  const NodeId id(builder.node_count() - 1);
  const Node core = builder.node(id);
  const Operand y = builder.operand(core.outputs[0]);
  const int end = builder.node_count() + room - (y.dtype == DType::float32 ? 1 : 0);
  if (room == 0 || is_random(core)) return id;

  const Site inner{builder, site.choices, site.grower, core.op, site.x, room};
  const DType levels = draw_levels(inner, false);
  ValueIds inputs = core.inputs;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i] || is_index_operand(core, i) || builder.producer_op(inputs[i]) == "DequantizeLinear") continue;
    const Operand operand = builder.operand(inputs[i]);
    if (operand.dtype != DType::float32 || operand.carried || (i > 0 && (core.is("Clip") || core.is("Pow")))) continue;
    if (const Tensor* constant = builder.constant_of(operand.id); constant != nullptr && builder.node_count() < end) {
      inputs[i] =
          dequantised_weights(inner, Tensor(*constant), i == 2 && (core.op.contains("Conv") || core.is("Gemm")));
    } else if (builder.node_count() + 2 <= end && !(core.is("Div") && i == 1)) {
      const Encoding encoding = encode_activation(inner, operand, levels);
      inputs[i] = mostly_sealed(site, emit_dequantise(inner, emit_quantise(inner, operand, encoding), encoding));
    }
  }
  builder.rewire(id, inputs);
  const NodeId moved(builder.node_count() - 1);
  if (y.dtype != DType::float32) return moved;

  const bool rectifies = builder.node_count() < end && builder.allows("Relu") && site.choices.one_in(3);
  mostly_sealed(site, y);
  const auto [result, encoding] =
      rectifies ? emit_rectifier(inner, y, levels) : std::pair(y, encode_activation(inner, y, levels));
  if (rectifies) builder.seal(result.id);
  const Operand quantised = emit_quantise(inner, result, encoding);
  if (builder.node_count() <= end && encoding.magnitude() <= magnitude_max(DType::float32) && site.choices.one_in(2))
    emit_dequantise(inner, quantised, encoding);
  return moved;
}

std::span<const Recipe> quantised_recipes() {
  using enum Family;
  constexpr Want single{.types = only(DType::float32), .exact = true};
  static constexpr Recipe recipes[] = {
      {"QuantizeLinear", quantised, 2, add_quantise, of_types(single, singles)},
      {"DequantizeLinear", quantised, 2, add_dequantise, {.types = bytes}},
      {"DequantizeLinear", quantised, 1, add_dequantise, {.types = shorts | nibbles}, 21},
      {"QuantizeLinear",
       quantised,
       1,
       add_computed_scale,
       {.types = single.types, .rank_from = 1, .nonempty = true, .exact = true},
       11,
       24,
       4},
      {"QuantizeLinear", quantised, 6, add_group, of_types(single, single.types | bytes), 11, 24, 2},
      {"QuantizeLinear", quantised, 6, add_group, {.types = bytes}, 11, 24, 2},
      {"com.microsoft.QuantizeLinear", long_tail, 1, add_quantise, single},
      {"com.microsoft.DequantizeLinear", long_tail, 1, add_dequantise, {.types = bytes | shorts}},
  };
  return recipes;
}

}  // namespace fakenpu::generation
