// Operators on boxes and regions.

#include "fuzz/generate/detection.h"

#include <algorithm>

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

void add_suppression(const Site& site) {
  const Extents& scores = site.x.dims;
  if (elements_max(scores) > 128) return;
  emit_suppression(
      site, site.builder.input_within(DType::float32, {scores[0], scores[2], Extent::fixed(4)}, 0.25, 4.25), site.x);
}

// Each has its corners in order, after the index of its image if `with_image`.
ValueId draw_regions(const Site& site, int count, bool with_image) {
  const int width = with_image ? 5 : 4;
  Tensor regions(site.x.dtype, {count, width});
  for (int i = 0; i < count * width; ++i) {
    const int corner = i % width - (with_image ? 1 : 0);
    regions.set_number(i, corner < 0 ? 0 : 0.125 + 0.25 * site.builder.choices.between(0, 3) + (corner < 2 ? 0 : 2));
  }
  return site.choices.one_in(2) ? site.builder.literal(regions) : site.builder.varying_input(regions, 0, 0, 0);
}

void add_region_pool(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  const Shape pooled{choices.between(1, 3), site.x.dims[1].min, choices.between(1, 2), choices.between(1, 3)};
  const Operand y = site.rounded(extents_of(pooled), site.x.magnitude);
  const bool aligns = site.op == "RoiAlign";
  if (!builder.fits(y)) return;
  site.emit({site.x.id, draw_regions(site, y.dims[0].min, !aligns),
             aligns ? site.ranged(DType::int64, {y.dims[0]}, 0, site.x.dims[0].min - 1) : ValueId()},
            y);
  site.vary("spatial_scale", {1.0F, 0.5F});
  if (!aligns) return builder.set("pooled_shape", Integers{pooled[2], pooled[3]});
  site.state("output_height", pooled[2], 1);
  site.state("output_width", pooled[3], 1);
  site.state("mode", choices.one_of({"avg", "avg", "max"}), "avg");
  site.vary("sampling_ratio", {0, 1, 2});
  if (site.opset() >= 16)
    site.state("coordinate_transformation_mode", choices.one_of({"half_pixel", "output_half_pixel"}), "half_pixel");
}

}  // namespace

void emit_suppression(const Site& site, const Operand& boxes, const Operand& scores) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  const int most = choices.between(1, 3);
  const auto limit = [&](double value) {
    return choices.one_in(3) ? ValueId() : builder.literal(scalar_tensor(DType::float32, value).reshaped({1}));
  };
  const Extent kept =
      builder.sizes.derived(0, scores.dims[0].max * scores.dims[1].max * std::min(most, scores.dims[2].max));
  builder.emit("NonMaxSuppression", {boxes.id, scores.id, builder.indices({most}), limit(0.3), limit(0.3)},
               {DType::int64, {kept, Extent::fixed(3)}, static_cast<double>(elements_max(scores.dims)), true});
  site.vary("center_point_box", {0, 1});
}

std::span<const Recipe> detection_recipes() {
  using enum Family;
  constexpr Want scores{
      .types = only(DType::float32), .rank_from = 3, .rank_to = 3, .nonempty = true, .exact = true, .feedable = true};
  static constexpr Recipe recipes[] = {
      {"NonMaxSuppression", long_tail, 2, add_suppression, scores},
      {"RoiAlign", long_tail, 2, add_region_pool, of_types(flat_images, floats), 11, 21},
      {"MaxRoiPool", long_tail, 1, add_region_pool, flat_images, 11, 21},
  };
  return recipes;
}

}  // namespace fakenpu::generation
