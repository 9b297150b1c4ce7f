// Operators that sample an image anew.

#include <algorithm>
#include <bit>
#include <numeric>
#include <string>

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

// Either `scales` or `sizes`, for the axes from some first one on.
struct Resizing {
  Operand y;
  std::vector<double> scales;
  Indices sizes;
};

// By sizes, which makes every dynamic axis fixed as image pre-processing does, or by scales.
Resizing draw_resizing(const Site& site, std::size_t first_resized, bool by_scales) {
  Resizing resizing{site.x};
  for (std::size_t axis = 0; axis < site.x.rank(); ++axis) {
    Extent& dim = resizing.y.dims[axis];
    if (by_scales) {
      const double scale = axis < first_resized
                               ? 1
                               : site.choices.one_of({2.0, 2.0, 1.5, dim.min > 1 && site.op == "Resize" ? 0.5 : 3.0});
      dim = site.builder.sizes.map(dim, [&](int size) { return static_cast<int>(size * scale); });
      resizing.scales.push_back(scale);
    } else {
      dim = Extent::fixed(dim.is_fixed() && axis < first_resized ? dim.min : site.choices.one_of({1, 2, 2, 3, 4, 5}));
      resizing.sizes.push_back(dim.min);
    }
  }
  return resizing;
}

Tensor float_list(const std::vector<double>& numbers) {
  return Tensor::of_numbers(DType::float32, {std::ssize(numbers)}, numbers);
}

// Before opset 13 no operand but the last can be left out, so an empty tensor stands for one.
void emit_resize(const Site& site, const Resizing& resizing, const std::vector<double>& region) {
  Builder& builder = site.builder;
  const auto operand = [&](const std::vector<double>& numbers) {
    return numbers.empty() && site.opset() >= 13 ? ValueId() : builder.literal(float_list(numbers));
  };
  builder.emit("Resize",
               {site.x.id, operand(region), operand(resizing.scales),
                resizing.sizes.empty() ? ValueId() : builder.indices(resizing.sizes)},
               resizing.y);
}

void state_transformation(const Site& site, std::string_view mode) {
  site.state("coordinate_transformation_mode", mode, "half_pixel");
}

// Whether a place may lie halfway between two pixels by a ratio that floats cannot hold. Kernels then take either.
bool may_tie_by_rounding(const Extents& from, const Resizing& resizing) {
  for (std::size_t axis = 0; axis < resizing.sizes.size(); ++axis) {
    for (int size = std::max(from[axis].min, 1); size <= from[axis].max; ++size) {
      if (!std::has_single_bit(static_cast<unsigned>(size / std::gcd(size, resizing.y.dims[axis].min)))) return true;
    }
  }
  return false;
}

void add_nearest_resize(const Site& site) {
  Choices& choices = site.choices;
  const std::size_t rank = site.x.rank();
  const std::size_t first_resized = rank == 4 && choices.one_in(2) ? 2 : rank - 1;
  const Resizing resizing = draw_resizing(site, first_resized, choices.one_in(3));
  if (!site.builder.fits(resizing.y)) return;
  emit_resize(site, resizing, {});
  site.state("mode", "nearest", "nearest");
  const bool is_usual = choices.one_in(3);  // as PyTorch exports it
  state_transformation(site, is_usual ? "asymmetric"
                                      : choices.one_of({"half_pixel", "half_pixel", "pytorch_half_pixel",
                                                        "align_corners", "asymmetric"}));
  const bool may_tie = site.builder.features.own_kernels && may_tie_by_rounding(site.x.dims, resizing);
  site.state("nearest_mode",
             is_usual  ? "floor"
             : may_tie ? choices.one_of({"floor", "ceil"})
                       : choices.one_of({"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
             "round_prefer_floor");
}

// Keeps the ratio of the two axes of an image, and makes the larger or the smaller of them 4 long.
void add_proportional_resize(const Site& site) {
  const Extent height = site.x.dims[2], width = site.x.dims[3];
  if (!height.is_fixed() || !width.is_fixed()) return;
  const bool not_larger = site.choices.one_in(2);
  const int fitted = not_larger ? std::max(height.min, width.min) : std::min(height.min, width.min);
  // A size of n and a half could be rounded either way.
  if (8 * height.min % (2 * fitted) == fitted || 8 * width.min % (2 * fitted) == fitted) return;
  const auto scaled = [&](int size) { return Extent::fixed((8 * size + fitted) / (2 * fitted)); };
  const Operand y =
      site.rounded({site.x.dims[0], site.x.dims[1], scaled(height.min), scaled(width.min)}, site.x.magnitude);
  if (elements_min(y.dims) == 0 || !site.builder.fits(y)) return;
  emit_resize(site, {y, {}, {4, 4}}, {});
  site.builder.set("axes", Integers{2, 3});
  site.builder.set("keep_aspect_ratio_policy", std::string(not_larger ? "not_larger" : "not_smaller"));
  site.state("mode", site.choices.one_of({"nearest", "linear"}), "nearest");
}

void add_interpolation(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  const std::size_t rank = site.x.rank();
  const bool is_cubic = rank != 5 && is_float(site.x.dtype) && choices.one_in(3);
  const std::size_t first_resized = rank == 2 ? 0 : 2;
  const std::string_view transformation =
      choices.one_of({"half_pixel", "half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric",
                      "tf_crop_and_resize", site.opset() >= 19 ? "half_pixel_symmetric" : "half_pixel"});
  const bool crops = transformation == "tf_crop_and_resize";
  const bool has_fixed_batch = rank == 2 || (site.x.dims[0].is_fixed() && site.x.dims[1].is_fixed());
  if (rank == 3 || (crops && !has_fixed_batch)) return;
  Resizing resizing = draw_resizing(site, first_resized, !crops && (!has_fixed_batch || choices.one_in(2)));
  resizing.y = site.rounded(resizing.y.dims, (is_cubic ? 3 : 1) * site.x.magnitude + 1);
  if (!builder.fits(resizing.y)) return;

  const bool with_axes = site.opset() >= 18 && rank == 4 && !crops && choices.one_in(3);
  if (with_axes && resizing.sizes.empty()) resizing.scales.erase(resizing.scales.begin(), resizing.scales.begin() + 2);
  if (with_axes && !resizing.sizes.empty()) resizing.sizes.erase(resizing.sizes.begin(), resizing.sizes.begin() + 2);
  std::vector<double> region;
  for (std::size_t i = 0; crops && i < 2 * rank; ++i) {
    const bool is_end = i >= rank;
    region.push_back(i % rank < first_resized ? double(is_end)
                     : is_end                 ? choices.one_of({0.75, 1.0})
                                              : choices.one_of({0.0, 0.25}));
  }
  emit_resize(site, resizing, region);
  builder.set("mode", std::string(is_cubic ? "cubic" : "linear"));
  state_transformation(site, transformation);
  if (with_axes) builder.set("axes", Integers{2, 3});
  if (crops) site.vary("extrapolation_value", {0.0F, 1.0F});
  if (is_cubic) site.vary("cubic_coeff_a", {-0.5F, -0.75F});
  if (is_cubic) site.vary("exclude_outside", {0, 1});
  if (site.opset() >= 18 && !crops && is_float(site.x.dtype)) site.vary("antialias", {0, 1});
}

void add_upsample(const Site& site) {
  Resizing resizing = draw_resizing(site, 2, /*by_scales=*/true);
  resizing.y.rounded = site.builder.features.own_kernels;
  if (site.emit({site.x.id, site.builder.literal(float_list(resizing.scales))}, resizing.y))
    site.state("mode", site.choices.one_of({"nearest", "linear"}), "nearest");
}

void add_grid_sample(const Site& site) {
  Choices& choices = site.choices;
  const Extents grid{site.x.dims[0], Extent::fixed(choices.between(1, 3)), Extent::fixed(choices.between(1, 3)),
                     Extent::fixed(2)};
  const Operand y = site.rounded({grid[0], site.x.dims[1], grid[1], grid[2]}, 3 * site.x.magnitude);
  // These bounds keep the points off the edges between pixels, where the nearest one is a matter of rounding.
  if (!site.builder.fits(y) || !site.emit({site.x.id, site.ranged(y.dtype, grid, -1.2109375, 1.2890625)}, y)) return;
  const bool has_new_names = site.op == "GridSample" && site.opset() >= 20;
  const char* linear = has_new_names ? "linear" : "bilinear";
  site.state("mode", choices.one_of({linear, linear, "nearest", has_new_names ? "cubic" : "bicubic"}), linear);
  site.state("padding_mode", choices.one_of({"zeros", "border", "reflection"}), "zeros");
  if (site.x.dims[2].min > 1 && site.x.dims[3].min > 1) site.vary("align_corners", {0, 1});
}

}  // namespace

std::span<const Recipe> resize_recipes() {
  using enum Family;
  constexpr Want picture{.types = singles | bytes, .rank_from = 1, .rank_to = 4, .nonempty = true};
  constexpr Want sampled{
      .types = singles, .rank_from = 4, .rank_to = 4, .nonempty = true, .channels = true, .feedable = true};
  static constexpr Recipe recipes[] = {
      {"Resize", layout, 1, add_nearest_resize, picture},
      {"Resize", reduction, 3, add_nearest_resize, of_types(picture, singles)},
      {"Resize", long_tail, 3, add_interpolation, flat_images},
      {"Resize", long_tail, 1, add_interpolation, {.types = singles, .rank_from = 2, .nonempty = true}},
      {"Resize", long_tail, 1, add_proportional_resize, flat_images, 18},
      {"Upsample", long_tail, 1, add_upsample, flat_images, 9, 9},
      {"GridSample", long_tail, 2, add_grid_sample, sampled, 16},
      {"com.microsoft.GridSample", long_tail, 1, add_grid_sample, of_types(sampled, only(DType::float32))},
  };
  return recipes;
}

}  // namespace fakenpu::generation
