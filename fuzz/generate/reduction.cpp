// Operators that sum or compare along an axis. They can turn a dynamic shape into a fixed one.

#include "fuzz/generate/recipe.h"

namespace fakenpu::generation {
namespace {

// Kernels differ in what they make of an empty tensor.
bool is_risky(const Site& site) { return site.builder.features.own_kernels && elements_min(site.x.dims) == 0; }

void add_reduction(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  const Operand& x = site.x;
  if (is_risky(site)) return;
  const bool sums = site.op == "ReduceSum";
  const bool all_axes = choices.one_in(5);
  const bool keeps_dims = choices.one_in(2);
  const std::size_t chosen = choices.below(x.rank());
  Operand y{x.dtype, {}, x.magnitude, x.nonnegative, site.op == "ReduceMean" && builder.features.own_kernels};
  Indices axes;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    const Extent& dim = x.dims[axis];
    if (!all_axes && axis != chosen && (dim.is_fixed() || choices.one_in(3))) {
      y.dims.push_back(dim);
      continue;
    }
    if (dim.min == 0 && !sums) return;  // the largest of nothing is not finite
    if (sums) y.magnitude *= std::max(dim.max, 1);
    if (keeps_dims) y.dims.push_back(Extent::fixed(1));
    axes.push_back(builder.spell_axis(axis, x.rank()));
  }
  if (!builder.fits(y)) return;
  const bool axes_are_input = sums || builder.features.opset >= 18;
  builder.emit(site.op, {x.id, !all_axes && axes_are_input ? builder.indices(axes) : ValueId()}, y);
  if (!all_axes && !axes_are_input) builder.set("axes", std::vector<std::int64_t>(axes.begin(), axes.end()));
  if (!keeps_dims) builder.set("keepdims", std::int64_t{0});
}

std::optional<Operand> right_matrix(const Site& site) {
  Builder& builder = site.builder;
  const Operand& x = site.x;
  const Extent inner = x.dims.back();
  const auto suits = [&](const Operand& other) {
    return other.dtype == x.dtype && other.rank() == 2 && other.dims[0].same_as(inner) && !(x.carried && other.carried);
  };
  if (auto found = site.choices.one_in(2) ? builder.pick_partner(suits) : builder.shared_constant(suits)) return found;
  const int columns = site.choices.between(1, 3);
  if (inner.is_fixed()) return builder.constant(x.dtype, {inner.min, columns});
  if (Sizes::can_feed(inner)) return builder.input(x.dtype, {inner, Extent::fixed(columns)});
  return std::nullopt;
}

void add_matmul(const Site& site) {
  if (site.x.dims.back().max > 16 || is_risky(site)) return;
  const std::optional<Operand> right = right_matrix(site);
  if (!right || (site.builder.features.own_kernels && right->dims[1].min == 0)) return;
  Operand y{site.x.dtype, site.x.dims, site.x.magnitude * right->magnitude * std::max(site.x.dims.back().max, 1)};
  y.dims.back() = right->dims[1];
  if (site.builder.fits(y)) site.builder.emit("MatMul", {site.x.id, right->id}, y);
}

}  // namespace

std::span<const Recipe> reduction_recipes() {
  static constexpr Recipe recipes[] = {
      {"ReduceSum", Family::reduction, 3, add_reduction, {.types = numbers, .rank_from = 1}},
      {"ReduceMax", Family::reduction, 2, add_reduction, {.types = numbers, .rank_from = 1}},
      {"MatMul", Family::reduction, 3, add_matmul, {.types = floats, .rank_from = 1}},
      {"ReduceMin", Family::network, 1, add_reduction, {.types = floats, .rank_from = 1}, Use::on_request},
      {"ReduceMean", Family::network, 1, add_reduction, {.types = floats, .rank_from = 1}, Use::on_request},
  };
  return recipes;
}

}  // namespace fakenpu::generation
