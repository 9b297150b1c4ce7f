// Random operators. Their values are held only to the range of their distribution, so some ranges are narrow or far
// off.

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

// What is computed from a random value cannot be compared either, so few nodes may read one. None has a jump.
void emit_random(const Site& site, const ValueIds& inputs, DType dtype, const Extents& dims) {
  const Operand y = site.builder.emit(site.op, inputs, {dtype, dims, 64, false, /*rounded=*/true});
  if (!is_float(dtype) || !site.choices.one_in(4)) site.builder.seal(y.id);
  site.vary("seed", {1.0F, 7.0F});
}

void add_noise(const Site& site) {
  const std::optional<Shape> shape = fixed_shape(site.x.dims);
  const bool is_like = site.op.ends_with("Like");
  if (!is_like && !shape) return;
  emit_random(site, is_like ? ValueIds{site.x.id} : ValueIds(), site.x.dtype, site.x.dims);
  const auto dtype = static_cast<int>(site.x.dtype);
  site.state("dtype", dtype, is_like ? dtype : static_cast<int>(DType::float32));
  if (!is_like) site.builder.set("shape", Integers(shape->begin(), shape->end()));
  const bool is_normal = site.op.contains("Normal");
  if (is_normal) {
    site.vary("mean", {0.0F, -2.0F, 32.0F});
    site.vary("scale", {1.0F, 2.0F, 0.0625F});
  } else {
    site.vary("low", {0.0F, -2.0F});
    site.vary("high", {1.0F, 2.0F});
  }
}

void add_bernoulli(const Site& site) {
  const Operand chances = site.within(0, 1);
  emit_random(site, {chances.id}, chances.dtype, chances.dims);
}

void add_multinomial(const Site& site) {
  const DType dtype = site.choices.one_of({DType::int32, DType::int64});
  const int samples = site.choices.between(1, 3);
  const Extents dims{site.x.dims[0], Extent::fixed(samples)};
  if (!site.builder.fits({dtype, dims})) return;
  emit_random(site, {site.x.id}, dtype, dims);
  site.state("dtype", static_cast<int>(dtype), static_cast<int>(DType::int32));
  site.state("sample_size", samples, 1);
}

}  // namespace

std::span<const Recipe> random_recipes() {
  using enum Family;
  constexpr Want like{.types = only(DType::float32) | only(DType::float64), .rank_from = 1, .nonempty = true};
  constexpr Want classes{
      .types = only(DType::float32), .rank_from = 2, .rank_to = 2, .nonempty = true, .features = true};
  static constexpr Recipe recipes[] = {
      {"RandomNormal", long_tail, 1, add_noise, like, 11, 21},
      {"RandomUniform", long_tail, 1, add_noise, like, 11, 21},
      {"RandomNormalLike", long_tail, 1, add_noise, like, 11, 21},
      {"RandomUniformLike", long_tail, 1, add_noise, like, 11, 21},
      {"Bernoulli", long_tail, 1, add_bernoulli, like, 15, 21},
      {"Multinomial", long_tail, 1, add_multinomial, classes, 11, 21},
  };
  return recipes;
}

}  // namespace fakenpu::generation
