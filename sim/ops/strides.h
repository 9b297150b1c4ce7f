#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "sim/base/result.h"
#include "sim/graph/facts.h"

// Walks over the elements of tensors, shared by all kernels so that only innermost loops are templates.
namespace fakenpu::ops {

// How far apart, in elements, the neighbours along each axis are.
using Strides = Shape;

Strides strides_of(const Shape& shape);
// The strides that read a tensor of `shape` as if it were broadcast to a shape of this rank.
Strides broadcast_strides(const Shape& shape, std::size_t rank);

// Widens `result` so that `other` broadcasts to it.
Result<> broadcast_into(Shape& result, const Shape& other);
Result<> broadcast_into(Dims& result, const Dims& other);

// Visits a shape that is not empty in row-major order, one row at a time, following up to three strided operands.
// Axes are merged where they can be, so rows are long.
class Rows {
 public:
  Rows(const Shape& shape, std::initializer_list<const Strides*> operands);
  // All in one row, with two operands that each have that many elements or just one.
  Rows(std::size_t length, std::size_t left_size, std::size_t right_size)
      : row_{.size = static_cast<std::int64_t>(length), .strides = {left_size > 1 ? 1 : 0, right_size > 1 ? 1 : 0}} {}

  std::int64_t length() const { return row_.size; }
  std::int64_t start(std::size_t operand) const { return starts_[operand]; }
  std::int64_t step(std::size_t operand) const { return row_.strides[operand]; }

  // False after the last row, and then the walk is back at the first.
  bool next();

 private:
  using PerOperand = std::array<std::int64_t, 3>;
  struct Axis {
    std::int64_t size = 1;
    std::int64_t index = 0;
    PerOperand strides{};
  };

  Axis row_;
  SmallVector<Axis, 4> outer_;  // innermost first
  PerOperand starts_{};
};

// Calls `action` with the width of an element as a constant, so that copying one is a single move.
template <class Action>
void with_width(std::size_t width, Action action) {
  switch (width) {
    case 1:
      return action(std::integral_constant<std::int64_t, 1>());
    case 4:
      return action(std::integral_constant<std::int64_t, 4>());
    case 8:
      return action(std::integral_constant<std::int64_t, 8>());
    default:
      return action(static_cast<std::int64_t>(width));
  }
}

// Fills `to`, whose elements are whole bytes, by walking `shape` through `from`, beginning at element `first`.
void copy_strided(Tensor& to, const Tensor& from, const Shape& shape, const Strides& strides, std::int64_t first = 0);

}  // namespace fakenpu::ops
