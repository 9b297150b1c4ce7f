#include "fuzz/generate/recipe.h"

#include <algorithm>
#include <string>

namespace fakenpu::generation {

bool Site::emit(const ValueIds& inputs, const Operand& y) const {
  if (!builder.fits(y)) return false;
  builder.emit(op, inputs, y);
  return true;
}

ValueId Site::weights(const Shape& shape) const {
  if (!choices.one_in(12)) return builder.constant(x.dtype, shape, Fill::small).id;
  return builder.input(x.dtype, extents_of(shape), Fill::small).id;
}

double Site::weighted(std::int64_t terms) const {
  const double weight = filled_magnitude(x.dtype, builder.features.whole_numbers, Fill::small);
  return (x.magnitude * static_cast<double>(terms) + 1) * weight;
}

Operand Site::companion(DType dtype, const Extents& dims) const {
  const auto suits = [&](const Operand& other) {
    return other.dtype == dtype && other.id != x.id && !other.carried && same_dims(other.dims, dims);
  };
  if (const auto found = choices.one_in(2) ? builder.pick_partner(suits) : std::nullopt) return *found;
  const std::optional<Shape> shape = fixed_shape(dims);
  return shape && choices.one_in(3) ? builder.constant(dtype, *shape) : builder.input(dtype, dims);
}

ValueId Site::ranged(DType dtype, const Extents& dims, double low, double high) const {
  const std::optional<Shape> shape = fixed_shape(dims);
  if (!shape || choices.one_in(3)) return builder.input_within(dtype, dims, low, high).id;
  return builder.literal(ranged_tensor(dtype, *shape, builder.choices.seed(), low, high));
}

Operand Site::within(double low, double high) const {
  if (!x.carried && x.magnitude <= high && low <= (x.nonnegative ? 0 : -x.magnitude)) return x;
  if (can_add(2, {"Clip"}) && opset() >= 12 && choices.one_in(2)) {
    return builder.emit("Clip", {x.id, builder.scalar(x.dtype, low), builder.scalar(x.dtype, high)},
                        {x.dtype, x.dims, std::max(-low, high), low >= 0});
  }
  return builder.input_within(x.dtype, can_feed(x.dims) ? x.dims : Extents(x.rank(), Extent::fixed(2)), low, high);
}

void Site::state(std::string_view name, std::int64_t value, std::int64_t usual) const {
  if (value != usual || choices.one_in(4)) builder.set(name, value);
}

void Site::state(std::string_view name, std::string_view value, std::string_view usual) const {
  if (value != usual || choices.one_in(4)) builder.set(name, std::string(value));
}

void Site::state(std::string_view name, const Integers& values, std::int64_t usual) const {
  if (std::ranges::count(values, usual) < std::ssize(values) || choices.one_in(4)) builder.set(name, values);
}

void Site::state_axis(std::size_t axis, std::size_t rank, std::int64_t usual) const {
  const bool is_usual =
      static_cast<std::int64_t>(axis) == (usual < 0 ? usual + static_cast<std::int64_t>(rank) : usual);
  if (!is_usual || choices.one_in(2)) builder.set("axis", builder.spell_axis(axis, rank));
}

void Site::vary(std::string_view name, std::initializer_list<float> values) const {
  if (!choices.one_in(3)) builder.set(name, choices.one_of(values));
}

void Site::vary(std::string_view name, std::initializer_list<int> values) const {
  if (!choices.one_in(3)) builder.set(name, std::int64_t{choices.one_of(values)});
}

}  // namespace fakenpu::generation
