// Operators that scale their operand by its own statistics, or by stored ones.

#include <algorithm>

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

// A standardised element of n lies within the root of n. Kernels square the operand, which must not overflow.
std::optional<Operand> standardised(const Site& site) {
  const auto elements = static_cast<double>(elements_max(site.x.dims));
  const Operand y = site.rounded(site.x.dims, 4 * std::min(elements, elements / 64 + 17) + 4);
  return site.builder.fits(y) && site.x.magnitude <= 4096 ? std::optional(y) : std::nullopt;
}

void vary_epsilon(const Site& site) { site.vary("epsilon", {1e-5F, 1e-3F, 0.125F}); }

void add_batch_normalisation(const Site& site) {
  const Shape channels{site.x.dims[1].min};
  const Operand y = site.rounded(site.x.dims, 8 * (site.x.magnitude + 4) + 4);
  if (!site.builder.fits(y)) return;
  site.emit({site.x.id, site.weights(channels), site.weights(channels), site.weights(channels),
             site.builder.literal(ranged_tensor(y.dtype, channels, site.builder.choices.seed(), 0.25, 4.25))},
            y);
  vary_epsilon(site);
  site.vary("momentum", {0.9F, 0.99F});
}

// Also GroupNormalization, whose weights are per channel from opset 21 on.
void add_instance_normalisation(const Site& site) {
  const int channels = site.x.dims[1].min;
  const std::optional<Operand> y = standardised(site);
  if (!y) return;
  site.emit({site.x.id, site.weights({channels}), site.weights({channels})}, *y);
  vary_epsilon(site);
  if (site.op == "GroupNormalization")
    site.builder.set("num_groups", std::int64_t{site.choices.one_of({1, channels, channels % 2 == 0 ? 2 : 1})});
}

void add_layer_normalisation(const Site& site) {
  const Extents& dims = site.x.dims;
  const std::optional<Operand> y = standardised(site);
  if (!y) return;
  std::size_t axis = dims.size() - 1;
  while (axis > 0 && dims[axis - 1].is_fixed() && dims[axis - 1].max <= 16 && site.choices.one_in(4)) --axis;
  const Shape normalised = *fixed_shape({dims.begin() + axis, dims.end()});
  const bool centres = site.op == "LayerNormalization";
  site.emit({site.x.id, site.weights(normalised), centres ? site.optional_weights(normalised) : ValueId()}, *y);
  site.state_axis(axis, dims.size(), -1);
  vary_epsilon(site);
  if (!centres || !site.choices.one_in(4)) return;
  Operand statistic{DType::float32, dims, site.x.magnitude + 400, false, y->rounded};
  std::fill(statistic.dims.begin() + axis, statistic.dims.end(), Extent::fixed(1));
  site.builder.add_output(statistic);
  if (site.choices.one_in(2)) site.builder.add_output(statistic);
}

void add_skip_layer_normalisation(const Site& site) {
  const std::optional<Operand> y = standardised(site);
  if (!y) return;
  const Shape row{site.x.dims.back().min};
  site.emit({site.x.id, site.builder.input(y->dtype, y->dims).id, site.weights(row), site.optional_weights(row),
             site.optional_weights(row)},
            *y);
  site.builder.set("epsilon", site.choices.one_of({1e-3F, 0.125F}));
}

// Its variance has no epsilon, so it reads an input of distinct values.
void add_mean_variance_normalisation(const Site& site) {
  const Operand x = site.builder.input(site.x.dtype, extents_of({site.choices.between(1, 2), 2, 3, 2}), Fill::positive);
  site.emit({x.id}, site.rounded(x.dims, 8));
  if (site.choices.one_in(2)) site.builder.set("axes", site.choices.one_of<Integers>({{0, 2, 3}, {2, 3}, {1, 2, 3}}));
}

void add_lp_normalisation(const Site& site) {
  if (site.x.magnitude > 128 || !site.emit({site.x.id}, site.rounded(site.x.dims, 1))) return;
  site.state_axis(site.choices.below(site.x.rank()), site.x.rank(), -1);
  site.vary("p", {1, 2});
}

void add_local_response_normalisation(const Site& site) {
  if (site.x.magnitude > 128 || !site.emit({site.x.id}, site.rounded(site.x.dims, site.x.magnitude))) return;
  site.builder.set("size", std::int64_t{site.choices.one_of({1, 3, 5})});
  site.vary("alpha", {1e-4F, 0.125F});
  site.vary("beta", {0.5F, 0.75F});
  site.vary("bias", {1.0F, 2.0F});
}

}  // namespace

std::span<const Recipe> normalisation_recipes() {
  using enum Family;
  constexpr Want rows{.types = floats, .rank_from = 1, .nonempty = true, .features = true};
  constexpr Want tokens{
      .types = singles, .rank_from = 3, .rank_to = 3, .nonempty = true, .features = true, .feedable = true};
  static constexpr Recipe recipes[] = {
      {"BatchNormalization",
       layers,
       3,
       add_batch_normalisation,
       {.types = floats, .rank_from = 2, .nonempty = true, .channels = true}},
      {"InstanceNormalization", long_tail, 2, add_instance_normalisation, images},
      {"GroupNormalization", long_tail, 1, add_instance_normalisation, images, 21},
      {"LayerNormalization", long_tail, 3, add_layer_normalisation, rows, 17},
      {"RMSNormalization", long_tail, 2, add_layer_normalisation, rows, 23},
      {"SimplifiedLayerNormalization", long_tail, 1, add_layer_normalisation, of_types(rows, singles)},
      {"MeanVarianceNormalization", long_tail, 1, add_mean_variance_normalisation, {.types = only(DType::float32)}},
      {"LpNormalization",
       long_tail,
       1,
       add_lp_normalisation,
       {.types = floats, .rank_from = 1, .nonempty = true},
       11,
       21},
      {"LRN", long_tail, 1, add_local_response_normalisation, flat_images},
      {"com.microsoft.SkipLayerNormalization", long_tail, 1, add_skip_layer_normalisation, tokens},
  };
  return recipes;
}

}  // namespace fakenpu::generation
