// Operators that sum or compare along an axis. They can turn a dynamic shape into a fixed one.

#include <algorithm>

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

// The largest result of reducing so many elements.
double reduced_magnitude(std::string_view op, double magnitude, double count) {
  if (op == "ReduceMax" || op == "ReduceMin") return magnitude;
  if (op == "ReduceSumSquare" || op == "ReduceL2") return (magnitude * magnitude + 1) * count;
  if (op == "ReduceLogSumExp" || op == "ReduceLogSum") return magnitude * count + 16;
  if (op != "ReduceProd") return magnitude * count;  // a mean is a sum at first
  double product = 1;
  for (; count > 0 && product < 1e9; --count) product *= std::max(magnitude, 1.0);
  return product;
}

void reduce(const Site& site, const Operand& x) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  const bool sums = site.op == "ReduceSum";
  const bool is_exact = sums || site.op == "ReduceMax" || site.op == "ReduceMin" || site.op == "ReduceL1";
  // Kernels differ in what they make of an empty tensor.
  if ((builder.features.own_kernels && elements_min(x.dims) == 0) || (x.carried && !is_exact)) return;
  const bool all_axes = choices.one_in(5);
  const bool keeps_dims = choices.one_in(2);
  const std::size_t chosen = choices.below(x.rank());
  Operand y{x.dtype, {}, 0, x.nonnegative && is_exact, !is_exact && builder.features.own_kernels};
  Indices axes;
  double count = 1;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    const Extent& dim = x.dims[axis];
    if (!all_axes && axis != chosen && (dim.is_fixed() ? !choices.one_in(6) : choices.one_in(3))) {
      y.dims.push_back(dim);
      continue;
    }
    if (dim.min == 0 && !sums) return;  // the largest of nothing is not finite
    count *= std::max(dim.max, 1);
    if (keeps_dims) y.dims.push_back(Extent::fixed(1));
    axes.push_back(builder.spell_axis(axis, x.rank()));
  }
  y.magnitude = reduced_magnitude(site.op, x.magnitude, count);
  if (!builder.fits(y)) return;
  const bool axes_are_input = site.opset() >= (sums ? 13 : 18);
  const bool does_nothing = all_axes && axes_are_input && is_exact && site.op != "ReduceL1" && choices.one_in(6);
  builder.emit(site.op, {x.id, !all_axes && axes_are_input ? builder.indices(axes) : ValueId()}, does_nothing ? x : y);
  if (!all_axes && !axes_are_input) builder.set("axes", Integers(axes.begin(), axes.end()));
  site.state("keepdims", keeps_dims ? 1 : 0, 1);
  if (axes_are_input) site.state("noop_with_empty_axes", does_nothing || (!all_axes && choices.one_in(8)) ? 1 : 0, 0);
}

void add_reduction(const Site& site) { reduce(site, site.x); }
void add_product_reduction(const Site& site) { reduce(site, site.within(-2, 2)); }
void add_log_sum(const Site& site) { reduce(site, site.within(0.25, 8.25)); }

void add_arg_extremum(const Site& site) {
  const std::size_t axis = site.choices.below(site.x.rank());
  const bool keeps_dims = site.choices.one_in(2);
  Operand y{DType::int64, site.x.dims, static_cast<double>(site.x.dims[axis].max), true};
  y.dims[axis] = Extent::fixed(1);
  if (!keeps_dims) y.dims.erase(y.dims.begin() + axis);
  if (!site.emit({site.x.id}, y)) return;
  site.state_axis(axis, site.x.rank(), 0);
  site.state("keepdims", keeps_dims ? 1 : 0, 1);
  if (site.opset() >= 12) site.vary("select_last_index", {0, 1});
}

void add_cumulative_sum(const Site& site) {
  Builder& builder = site.builder;
  const std::size_t axis = site.choices.below(site.x.rank());
  const Operand y{site.x.dtype, site.x.dims, site.x.magnitude * site.x.dims[axis].max};
  if ((y.dtype == DType::float16 && site.opset() < 14) || !builder.fits(y)) return;
  const DType axis_type = builder.has(DType::int32) && site.choices.one_in(2) ? DType::int32 : DType::int64;
  site.emit({site.x.id, builder.scalar(axis_type, static_cast<double>(builder.spell_axis(axis, y.rank())))}, y);
  site.vary("exclusive", {0, 1});
  site.vary("reverse", {0, 1});
}

// Unsorted results may come in any order, so none is asked for.
void add_top_k(const Site& site) {
  Builder& builder = site.builder;
  const std::size_t axis = site.choices.below(site.x.rank());
  const int most = std::min(site.x.dims[axis].min, 4);
  const bool is_fed = site.choices.one_in(4);
  Operand y = site.x;
  y.dims[axis] = is_fed ? builder.sizes.derived(1, most) : Extent::fixed(site.choices.between(1, most));
  const ValueId k =
      is_fed ? builder.varying_input(index_tensor(Indices{1}), 0, 1, most) : builder.indices({y.dims[axis].min});
  builder.emit("TopK", {site.x.id, k}, y);
  builder.add_output({DType::int64, y.dims, static_cast<double>(site.x.dims[axis].max), true});
  site.state_axis(axis, y.rank(), -1);
  site.vary("largest", {0, 1});
  site.vary("sorted", {1});
}

}  // namespace

std::span<const Recipe> reduction_recipes() {
  using enum Family;
  constexpr Want any_numbers{.types = numbers, .rank_from = 1};
  constexpr Want some_numbers{.types = numbers, .rank_from = 1, .nonempty = true};
  constexpr Want some_floats{.types = floats, .rank_from = 1, .nonempty = true};
  constexpr Want ranked{.types = numbers, .rank_from = 1, .nonempty = true, .exact = true};
  static constexpr Recipe recipes[] = {
      {"ReduceSum", reduction, 4, add_reduction, any_numbers},
      {"ReduceMax", reduction, 2, add_reduction, any_numbers},
      {"ReduceMin", reduction, 1, add_reduction, any_numbers},
      {"ReduceMean", layers, 2, add_reduction, some_floats},
      {"ReduceProd", layers, 1, add_product_reduction, some_numbers},
      {"ArgMax", layers, 1, add_arg_extremum, of_types(ranked, numbers | bytes)},
      {"ArgMin", layers, 1, add_arg_extremum, ranked},
      {"ReduceL1", long_tail, 1, add_reduction, some_numbers},
      {"ReduceL2", long_tail, 1, add_reduction, some_floats},
      {"ReduceSumSquare", long_tail, 1, add_reduction, some_numbers},
      {"ReduceLogSum", long_tail, 1, add_log_sum, some_floats},
      {"ReduceLogSumExp", long_tail, 1, add_reduction, some_floats},
      {"CumSum", long_tail, 1, add_cumulative_sum, some_numbers},
      {"TopK", long_tail, 2, add_top_k, ranked},
  };
  return recipes;
}

}  // namespace fakenpu::generation
