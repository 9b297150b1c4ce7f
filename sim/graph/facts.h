#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/id.h"
#include "sim/base/small_vector.h"
#include "sim/graph/model.h"

namespace fakenpu {

// A size that is not known before a run, but is the same wherever the symbol appears.
using SymbolId = Id<struct SymbolTag>;

// factor × symbols. The symbols are sorted, with "none" in the unused places.
struct Product {
  std::int64_t factor = 1;
  std::array<SymbolId, 4> symbols;

  bool operator==(const Product&) const = default;
};

// Every size that a dimension can have, ends included. 0 means empty, never unknown.
struct Dim {
  static constexpr std::int64_t unbounded = INT64_MAX;

  std::int64_t min = 0;
  std::int64_t max = unbounded;
  std::optional<Product> product;  // only where the size is not fixed

  static constexpr Dim fixed(std::int64_t size) { return {size, size, std::nullopt}; }
  bool is_fixed() const { return min == max; }
  bool is_bounded() const { return max != unbounded || is_fixed(); }
  bool contains(std::int64_t size) const { return min <= size && size <= max; }

  bool operator==(const Dim&) const = default;
};

using Dims = SmallVector<Dim, 4>;

// The range of each symbol.
class Symbols {
 public:
  // A dimension that is a new symbol, or fixed if the ends meet.
  Dim add(std::int64_t min, std::int64_t max);
  const Dim& operator[](SymbolId symbol) const { return dims_[symbol]; }

 private:
  IdVector<SymbolId, Dim> dims_;
};

// What is known of a value before a run. It holds in every run whose inputs are inside the bounds.
struct Facts {
  DType dtype = DType::undefined;  // undefined only behind an operator that nothing here knows
  bool constant = false;
  std::optional<Dims> dims;  // nothing if the rank is unknown
  // The elements of a constant. Absent for a large folded one, which is computed at compile.
  Tensor value;
  // A small tensor of whole numbers that is not constant, known as one range per element, which can be negative.
  std::optional<std::vector<Dim>> elements;
  // A container has no `dims`. This covers each of its items; a map has one entry for its keys and one for its values.
  std::vector<Facts> parts;

  static Facts of_constant(const Tensor& tensor);

  bool is_fixed() const;
  bool is_bounded() const;
  std::optional<Shape> fixed_shape() const;
  // The largest shape, if every dimension is bounded.
  std::optional<Shape> largest_shape() const;
  bool admits(const Shape& shape) const {
    if (!dims) return true;
    bool all = dims->size() == shape.size();
    for (std::size_t axis = 0; all && axis < shape.size(); ++axis) all = (*dims)[axis].contains(shape[axis]);
    return all;
  }
};

using ValueFacts = IdVector<ValueId, Facts>;

// The narrowest description that covers both.
Dim hull(const Dim& a, const Dim& b);

std::string to_string(const Dim& dim);      // "3", "80..120", "1.." or "?"
std::string to_string(const Facts& facts);  // "float32[1,3,80..120]", or "float32[...]" if the rank is unknown

}  // namespace fakenpu
