#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "sim/graph/model.h"

// What the generator knows of the values it makes. It keeps these books itself, so that an unsound shape rule in the
// runtime shows as a finding and cannot make a graph invalid.
namespace fakenpu::generation {

// The sizes that a dimension has in the runs of a case, and anywhere else inside the bounds.
struct Extent {
  int min = 1;
  int max = 1;
  int symbol = 0;  // extents with one symbol have the same size; 0 only if fixed

  static constexpr Extent fixed(int size) { return {size, size, 0}; }
  bool is_fixed() const { return min == max; }
  bool is(int size) const { return is_fixed() && min == size; }
  bool same_as(const Extent& other) const { return is_fixed() ? other.is(min) : symbol == other.symbol; }
};

inline constexpr std::size_t rank_max = 5;
using Extents = SmallVector<Extent, rank_max>;

// Whole numbers up to here are exact in float32, and far from overflowing int32.
inline constexpr double magnitude_max = 1 << 23;

struct Operand {
  DType dtype = DType::float32;
  Extents dims;
  double magnitude = 1;  // no element is further from zero
  bool nonnegative = false;
  bool rounded = false;  // other kernels and the reference's may differ in the last bits
  bool carried = false;  // depends on the state of a Loop, so `magnitude` holds for the first iteration only
  ValueId id;

  std::size_t rank() const { return dims.size(); }
  // The same kind of elements in another shape.
  Operand with(const Extents& other_dims) const {
    return {dtype, other_dims, magnitude, nonnegative, rounded, carried, id};
  }
};

// A set of element types.
using Types = std::uint32_t;

constexpr Types only(DType dtype) { return Types{1} << static_cast<int>(dtype); }

inline constexpr Types floats = only(DType::float32);
inline constexpr Types bools = only(DType::boolean);
inline constexpr Types numbers = floats | only(DType::int32) | only(DType::int64);
inline constexpr Types bytes = only(DType::uint8) | only(DType::int8);
inline constexpr Types any_type = numbers | bools | bytes;

// What an operator needs of an operand.
struct Want {
  Types types = any_type;
  std::size_t rank_from = 0;
  std::size_t rank_to = rank_max;
  bool nonempty = false;
  bool exact = false;  // the operator has jumps, which would magnify a rounding error
  bool nonnegative = false;

  bool accepts(const Operand& operand) const;
};

std::int64_t elements_min(const Extents& dims);
std::int64_t elements_max(const Extents& dims);
bool same_dims(const Extents& a, const Extents& b);
std::optional<Shape> fixed_shape(const Extents& dims);
Extents extents_of(const Shape& shape);

// Nothing unless the two broadcast in every run.
std::optional<Extents> broadcast(const Extents& a, const Extents& b);

}  // namespace fakenpu::generation
