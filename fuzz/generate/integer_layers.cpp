// Operators that compute on quantised tensors themselves.

#include <algorithm>
#include <string>

#include "fuzz/generate/recipes.h"
#include "fuzz/generate/windows.h"

namespace fakenpu::generation {
namespace {

ValueId draw_zero_point(const Site& site, DType dtype) {
  return site.builder.scalar(dtype, (dtype == DType::uint8 ? 128 : 0) + site.choices.between(-2, 2));
}

// Adds an operand, if there is one, and then its scale and zero point.
void append_quantised(const Site& site, ValueIds& inputs, ValueId operand, DType dtype, double scale) {
  if (operand) inputs.push_back(operand);
  inputs.push_back(site.builder.scalar(DType::float32, scale));
  inputs.push_back(draw_zero_point(site, dtype));
}

// Their signed levels stay within 64, since some processors saturate the sum of two products.
void emit_weighted(const Site& site, const Shape& shape, const Extents& dims, std::int64_t terms) {
  Builder& builder = site.builder;
  const DType dtype = site.x.dtype;
  const DType weight_type =
      dtype == DType::int8 || (site.op != "ConvInteger" && site.choices.one_in(2)) ? DType::int8 : DType::uint8;
  const ValueId weights = builder.constant(weight_type, shape).id;
  if (site.op.ends_with("Integer")) {
    const bool is_shifted = !site.choices.one_in(3);
    builder.emit(site.op,
                 {site.x.id, weights, is_shifted ? draw_zero_point(site, dtype) : ValueId(),
                  is_shifted && site.choices.one_in(2) ? draw_zero_point(site, weight_type) : ValueId()},
                 {DType::int32, dims, 255.0 * 255 * static_cast<double>(terms)});
    return;
  }
  ValueIds inputs;
  append_quantised(site, inputs, site.x.id, dtype, 0.0625);
  append_quantised(site, inputs, weights, weight_type, 0.03125);
  const bool convolves = site.op == "QLinearConv";
  if (convolves && site.choices.one_in(2)) {
    inputs[4] = builder.literal(ranged_tensor(DType::float32, {shape[0]}, builder.choices.seed(), 1.0 / 64, 3.0 / 64));
    const int middle = weight_type == DType::uint8 ? 128 : 0;
    inputs[5] = builder.literal(ranged_tensor(weight_type, {shape[0]}, 0, middle, middle));
  }
  append_quantised(site, inputs, {}, dtype, terms < 8 ? 0.25 : 1);
  if (convolves && builder.has(DType::int32) && site.choices.one_in(2))
    inputs.push_back(builder.constant(DType::int32, {shape[0]}).id);
  builder.emit(site.op, inputs, site.rounded(dims, 255));
}

bool can_sum(const Site& site, const Extents& dims, std::int64_t terms) {
  const bool is_wide = site.op.ends_with("Integer");
  return site.builder.fits(
      {is_wide ? DType::int32 : site.x.dtype, dims, is_wide ? 255.0 * 255 * static_cast<double>(terms) : 255});
}

void add_integer_conv(const Site& site) {
  const Convolution conv = draw_convolution(site);
  if (!can_sum(site, conv.window.dims, conv.terms())) return;
  emit_weighted(site, conv.weights, conv.window.dims, conv.terms());
  conv.state(site);
}

void add_integer_matmul(const Site& site) {
  Extents dims = site.x.dims;
  const int inner = dims.back().min;
  dims.back() = Extent::fixed(site.choices.between(1, 4));
  if (can_sum(site, dims, inner)) emit_weighted(site, {inner, dims.back().min}, dims, inner);
}

// Of one operand, or of two if its name says so.
bool emit_requantised(const Site& site, const Extents& dims) {
  const DType dtype = site.x.dtype;
  ValueIds inputs;
  append_quantised(site, inputs, site.x.id, dtype, 0.03125);
  if (site.op.ends_with("Add") || site.op.ends_with("Mul"))
    append_quantised(site, inputs, site.companion(dtype, dims).id, dtype, 0.0625);
  append_quantised(site, inputs, {}, dtype, site.op.ends_with("Sigmoid") ? 1.0 / 128 : 0.125);
  return site.emit(inputs, site.rounded(dims, 255));
}

void add_integer_elementwise(const Site& site) {
  if (emit_requantised(site, site.x.dims) && site.op.ends_with("LeakyRelu")) site.vary("alpha", {0.125F, 0.5F});
}

void add_integer_pool(const Site& site) {
  const Window window = draw_pool_window(site, false);
  if (!emit_requantised(site, window.dims)) return;
  window.state(site);
  site.vary("count_include_pad", {0, 1});
}

// A tensor of zeros has no scale, so it reads an input of others.
void add_dynamic_quantise(const Site& site) {
  Builder& builder = site.builder;
  const Operand x = site.within(0.25, 8.25);
  const bool rounds = builder.features.own_kernels;
  if (!site.emit({x.id}, {DType::uint8, x.dims, 255, true, rounds})) return;
  builder.add_output({DType::float32, {}, 1, true, rounds});
  builder.add_output({DType::uint8, {}, 255, true, rounds});
}

}  // namespace

std::span<const Recipe> integer_layer_recipes() {
  using enum Family;
  constexpr Want rows{.types = bytes, .rank_from = 2, .rank_to = 4, .nonempty = true, .features = true};
  constexpr Want levels{.types = bytes, .rank_from = 1, .nonempty = true, .feedable = true};
  static constexpr Recipe recipes[] = {
      {"QLinearConv", long_tail, 2, add_integer_conv, of_types(images, bytes)},
      {"ConvInteger", long_tail, 1, add_integer_conv, of_types(images, only(DType::uint8))},
      {"QLinearMatMul", long_tail, 2, add_integer_matmul, rows},
      {"MatMulInteger", long_tail, 1, add_integer_matmul, rows},
      {"DynamicQuantizeLinear",
       long_tail,
       1,
       add_dynamic_quantise,
       {.types = only(DType::float32), .rank_from = 1, .nonempty = true}},
      {"com.microsoft.QLinearAdd", long_tail, 1, add_integer_elementwise, levels},
      {"com.microsoft.QLinearMul", long_tail, 1, add_integer_elementwise, levels},
      {"com.microsoft.QLinearSigmoid", long_tail, 1, add_integer_elementwise, levels},
      {"com.microsoft.QLinearLeakyRelu", long_tail, 1, add_integer_elementwise, levels},
      {"com.microsoft.QLinearAveragePool", long_tail, 1, add_integer_pool, of_types(flat_images, bytes)},
  };
  return recipes;
}

}  // namespace fakenpu::generation
