// Operators that read or write elements at places that another operand gives.

#include <algorithm>
#include <string>

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

DType draw_index_type(const Site& site) {
  return site.builder.has(DType::int32) && site.choices.one_in(3) ? DType::int32 : DType::int64;
}

// A constant, or an input that holds the same in every run.
ValueId given(const Site& site, const Tensor& indices) {
  const auto first = static_cast<int>(indices.integer(0));
  return site.choices.one_in(4) ? site.builder.varying_input(indices, 0, first, first) : site.builder.literal(indices);
}

// No longer than the operand along any axis.
Shape draw_index_shape(const Site& site) {
  Shape shape;
  for (const Extent& dim : site.x.dims) shape.push_back(site.choices.one_in(2) ? std::min(dim.min, 4) : 1);
  return shape;
}

void add_gather_elements(const Site& site) {
  const std::size_t axis = site.choices.below(site.x.rank());
  const int size = site.x.dims[axis].min;
  Extents dims = extents_of(draw_index_shape(site));
  dims[axis] = Extent::fixed(site.choices.between(1, 3));
  const Operand y = site.x.with(dims);
  if (site.builder.fits(y) && site.emit({site.x.id, site.ranged(draw_index_type(site), dims, -size, size - 1)}, y))
    site.state_axis(axis, y.rank(), 0);
}

void add_gather_nd(const Site& site) {
  const Extents& from = site.x.dims;
  const bool has_batches = site.op == "GatherND" && site.opset() >= 12;
  const bool is_batched = has_batches && from.size() > 1 && from[0].is_fixed() && site.choices.one_in(3);
  const std::size_t first = is_batched ? 1 : 0;
  const std::size_t depth = 1 + site.choices.below(from.size() - first);
  Shape shape{is_batched ? from[0].min : site.choices.between(1, 3)};
  Extents dims = extents_of(shape);
  for (const Extent& dim : std::span(from).subspan(first + depth)) dims.push_back(dim);
  if (!site.builder.fits(site.x.with(dims))) return;
  shape.push_back(static_cast<std::int64_t>(depth));
  Tensor indices(DType::int64, shape);
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const int size = from[first + i % depth].min;
    indices.set_integer(i, site.builder.choices.between(-size, size - 1));
  }
  site.emit({site.x.id, given(site, indices)}, site.x.with(dims));
  if (has_batches) site.state("batch_dims", is_batched ? 1 : 0, 0);
}

// No place is written twice, since the order of writes is left open.
void emit_scatter(const Site& site, const Tensor& indices, const Extents& updated) {
  const Operand& x = site.x;
  const Operand updates = site.companion(x.dtype, updated);
  std::string_view reduction = "none";
  if (site.opset() >= 16 && (only(x.dtype) & (only(DType::float32) | only(DType::float64) | integers)) != 0)
    reduction = site.opset() >= 18 ? site.choices.one_of({"none", "add", "mul", "min", "max"})
                                   : site.choices.one_of({"none", "add", "mul"});
  const double magnitude = reduction == "mul"   ? (x.magnitude + 1) * (updates.magnitude + 1)
                           : reduction == "add" ? x.magnitude + updates.magnitude
                                                : std::max(x.magnitude, updates.magnitude);
  if (site.emit({x.id, given(site, indices), updates.id}, {x.dtype, x.dims, magnitude}) && site.opset() >= 16)
    site.state("reduction", reduction, "none");
}

void add_scatter_elements(const Site& site) {
  const std::size_t axis = site.choices.below(site.x.rank());
  const int size = site.x.dims[axis].min;
  Shape shape = draw_index_shape(site);
  shape[axis] = 1;
  const int before = site.builder.node_count();
  const DType dtype = draw_index_type(site);
  emit_scatter(site, ranged_tensor(dtype, shape, site.builder.choices.seed(), -size, size - 1), extents_of(shape));
  if (site.builder.node_count() > before) site.state_axis(axis, site.x.rank(), 0);
}

void add_scatter_nd(const Site& site) {
  const int size = site.x.dims[0].min;
  Extents updated = site.x.dims;
  updated[0] = Extent::fixed(site.choices.between(1, std::min(size, 3)));
  Tensor indices(DType::int64, {updated[0].min, 1});
  const int first = site.choices.between(0, size - 1);
  for (int i = 0; i < updated[0].min; ++i) indices.set_integer(i, (first + i) % size);
  emit_scatter(site, indices, updated);
}

void add_one_hot(const Site& site) {
  Builder& builder = site.builder;
  const int depth = site.choices.between(1, 4);
  const Operand indices = site.within(-depth, depth - 1);
  const std::size_t axis = site.choices.below(indices.rank() + 1);
  Operand y{site.choices.one_of({DType::float32, DType::int64}), indices.dims, 3};
  y.dims.insert(y.dims.begin() + axis, Extent::fixed(depth));
  if (site.emit(
          {indices.id, builder.scalar(DType::int64, depth), builder.literal(Tensor::of_numbers(y.dtype, {2}, {-1, 3}))},
          y))
    site.state_axis(axis, y.rank(), -1);
}

void add_compress(const Site& site) {
  const std::size_t axis = site.choices.below(site.x.rank());
  const bool flattens = site.choices.one_in(4);
  const int length = std::min(site.x.dims[axis].min, 8);
  Operand y = site.x;
  y.dims[axis] = site.builder.sizes.derived(0, length);
  if (flattens) y.dims = {y.dims[axis]};
  if (!site.builder.has(DType::boolean)) return;
  if (site.emit({site.x.id, site.ranged(DType::boolean, {Extent::fixed(length)}, 0, 1)}, y) && !flattens)
    site.builder.set("axis", site.builder.spell_axis(axis, site.x.rank()));
}

// For its optional outputs: a middle one can be omitted while a later one is used.
void add_unique(const Site& site) {
  Builder& builder = site.builder;
  const Extent length = site.x.dims[0];
  const Extent distinct = builder.sizes.derived(1, length.max);
  builder.emit("Unique", {site.x.id}, site.x.with({distinct}));
  site.vary("sorted", {0, 1});
  if (site.choices.one_in(3)) return;
  builder.omit_output();
  builder.add_output({DType::int64, {length}, static_cast<double>(length.max), true});
}

}  // namespace

std::span<const Recipe> indexing_recipes() {
  using enum Family;
  constexpr Want table{.rank_from = 1, .nonempty = true};
  constexpr Want list{
      .types = floats | only(DType::int64), .rank_from = 1, .rank_to = 1, .nonempty = true, .exact = true};
  static constexpr Recipe recipes[] = {
      {"GatherElements", long_tail, 2, add_gather_elements, table},
      {"GatherND", long_tail, 2, add_gather_nd, table},
      {"ScatterElements", long_tail, 2, add_scatter_elements, table},
      {"ScatterND", long_tail, 2, add_scatter_nd, {.rank_from = 1, .nonempty = true, .feedable = true}},
      {"OneHot",
       long_tail,
       2,
       add_one_hot,
       {.types = only(DType::int64), .rank_from = 1, .rank_to = 3, .nonempty = true},
       12},
      {"Compress", long_tail, 1, add_compress, of_types(table, numbers | bools)},
      {"com.microsoft.GatherND", long_tail, 1, add_gather_nd, of_types(table, usual_types)},
      {"Unique", long_tail, 2, add_unique, list},
  };
  return recipes;
}

}  // namespace fakenpu::generation
