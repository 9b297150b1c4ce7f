#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "sim/graph/model.h"

// What the generator knows of the values it makes. It keeps these books itself, so that an unsound shape rule in the
// runtime shows as a finding and cannot make a graph invalid.
namespace fakenpu::generation {

inline constexpr int first_derived_symbol = 9;  // lower ones are those of inputs

// The sizes that a dimension has in the runs of a case, and anywhere else inside the bounds.
struct Extent {
  int min = 1;
  int max = 1;
  int symbol = 0;  // extents with one symbol have the same size; 0 only if fixed

  static constexpr Extent fixed(int size) { return {size, size, 0}; }
  // Whether the size in each run is known, so that an input can have it.
  bool can_feed() const { return symbol < first_derived_symbol; }
  bool is_fixed() const { return min == max; }
  bool is(int size) const { return is_fixed() && min == size; }
  bool same_as(const Extent& other) const { return is_fixed() ? other.is(min) : symbol == other.symbol; }
};

inline constexpr std::size_t rank_max = 5;
using Extents = SmallVector<Extent, rank_max>;

// Whole numbers up to here are exact in the type, and far from overflowing it.
constexpr double magnitude_max(DType dtype) { return dtype == DType::float16 ? 1 << 11 : 1 << 23; }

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

inline constexpr Types singles = only(DType::float32) | only(DType::float16);  // many kernels have no float64
inline constexpr Types floats = singles | only(DType::float64);
inline constexpr Types bools = only(DType::boolean);
inline constexpr Types integers = only(DType::int32) | only(DType::int64);
inline constexpr Types numbers = floats | integers;
inline constexpr Types bytes = only(DType::uint8) | only(DType::int8);
inline constexpr Types shorts = only(DType::uint16) | only(DType::int16);
inline constexpr Types nibbles = only(DType::uint4) | only(DType::int4);  // only quantisation has them
inline constexpr Types usual_types = only(DType::float32) | integers | bools | bytes;
inline constexpr Types any_type = numbers | bools | bytes | shorts | only(DType::bfloat16);

SmallVector<DType, 16> list_of(Types types);

// What an operator needs of an operand.
struct Want {
  Types types = any_type;
  std::size_t rank_from = 0;
  std::size_t rank_to = rank_max;
  bool nonempty = false;
  bool exact = false;  // the operator has jumps, which would magnify a rounding error
  bool nonnegative = false;
  bool channels = false;  // axis 1 is short and fixed, so that weights can match it
  bool features = false;  // likewise the last axis
  bool feedable = false;  // an input can have the same sizes

  bool accepts(const Operand& operand) const;
};

std::int64_t elements_min(const Extents& dims);
std::int64_t elements_max(const Extents& dims);
bool can_feed(const Extents& dims);
bool same_dims(const Extents& a, const Extents& b);
std::optional<Shape> fixed_shape(const Extents& dims);
Extents extents_of(const Shape& shape);

// Nothing unless the two broadcast in every run.
std::optional<Extents> broadcast(const Extents& a, const Extents& b);

}  // namespace fakenpu::generation
