#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "fuzz/generate/builder.h"

namespace fakenpu::generation {

class Grower;

using Integers = std::vector<std::int64_t>;
using Floats = std::vector<float>;

// One try at adding to the open graph.
struct Site {
  Builder& builder;
  Choices& choices;
  Grower& grower;       // for bodies and blocks
  std::string_view op;  // of the recipe
  const Operand& x;     // a first operand, of the kind that the recipe wants
  int room;             // nodes that may still be added: at least 1

  // Whether there is room for so many nodes, and the user allows these further operators.
  bool can_add(int nodes, std::initializer_list<std::string_view> ops = {}) const {
    return room >= nodes && std::ranges::all_of(ops, [&](std::string_view other) { return builder.allows(other); });
  }
  int opset() const { return builder.features.opset; }

  // A result of the type of `x`, which other kernels may round differently.
  Operand rounded(const Extents& dims, double magnitude, bool nonnegative = false) const {
    return {x.dtype, dims, magnitude, nonnegative, builder.features.own_kernels};
  }
  // Adds the recipe's operator, if the result fits.
  bool emit(const ValueIds& inputs, const Operand& y) const;

  // Small numbers of the type of `x`. Nearly always a constant.
  ValueId weights(const Shape& shape) const;
  ValueId optional_weights(const Shape& shape) const { return choices.one_in(3) ? ValueId() : weights(shape); }
  // The magnitude of a sum of a bias and so many weighted elements of `x`.
  double weighted(std::int64_t terms) const;
  // A value of the graph, a constant or a new input. Its dimensions must be such as can be fed.
  Operand companion(DType dtype, const Extents& dims) const;
  // A constant or a new input, likewise.
  ValueId ranged(DType dtype, const Extents& dims, double low, double high) const;
  // `x` if it lies in the range; else `x` after a Clip, which takes a node, or a new input.
  Operand within(double low, double high) const;

  // These give the last node an attribute. One that has its default is mostly left out.
  void state(std::string_view name, std::int64_t value, std::int64_t usual) const;
  void state(std::string_view name, std::string_view value, std::string_view usual) const;
  void state(std::string_view name, const Integers& values, std::int64_t usual) const;
  void state_axis(std::size_t axis, std::size_t rank, std::int64_t usual) const;
  // One of the values, or at times none.
  void vary(std::string_view name, std::initializer_list<float> values) const;
  void vary(std::string_view name, std::initializer_list<int> values) const;
};

// A way to add an operator, alone or with those that usually surround it. `add` may add nothing, if the operand does
// not suit. To generate a new operator, add a row to the table of the file where it belongs.
struct Recipe {
  std::string_view op;
  Family family;
  int weight;
  void (*add)(const Site&);
  Want want;
  int since = 11;  // the opsets that have it, and for which ONNX Runtime has a kernel
  int until = 24;
  int nodes = 1;  // that it needs room for, if it is a block
};

inline constexpr Want with_axis{.rank_from = 1};
inline constexpr Want images{.types = singles, .rank_from = 3, .nonempty = true, .channels = true};
inline constexpr Want flat_images{.types = singles, .rank_from = 4, .rank_to = 4, .nonempty = true, .channels = true};
// [batch, heads, time, features]
inline constexpr Want attention_heads{.types = singles,
                                      .rank_from = 4,
                                      .rank_to = 4,
                                      .nonempty = true,
                                      .channels = true,
                                      .features = true,
                                      .feedable = true};

constexpr Want of_types(Want want, Types types) {
  want.types = types;
  return want;
}

}  // namespace fakenpu::generation
