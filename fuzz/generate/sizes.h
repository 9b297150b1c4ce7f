#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/generate/features.h"
#include "fuzz/generate/operand.h"

namespace fakenpu::generation {

inline constexpr int runs_max = 4;

// Of a Slice of an axis, with a step of at least -1.
int slice_length(int size, int start, int end, int step);

// The dimensions of a case: those of its inputs, with their bounds and their size in each run, and those that
// operators derive from them.
class Sizes {
 public:
  Sizes(Choices& choices, const Features& features) : choices_(choices), features_(features) {}

  // For a new input. Dimensions are often shared with earlier inputs.
  Extents draw(std::size_t rank, bool nonempty);
  // Likewise, for a batch of images or of sequences.
  Extents draw_batch(std::size_t rank);
  // Lengthens one axis until there are at least so many elements. It spares the channels and features that `want`
  // names.
  void enlarge(Extents& dims, const Want& want, int elements);
  // A dimension of an input that in each run is either 1 or the size of `other`, which can be fed.
  Extent one_or(const Extent& other);

  // A size that equals no other, unless it is fixed.
  Extent derived(int min, int max) { return min == max ? Extent::fixed(min) : Extent{min, max, next_derived_++}; }
  Extent product(const Extent* first, const Extent* last);
  Extent either(const Extent& a, const Extent& b);
  // What `size_of` makes of each size in `extent`.
  template <class Function>
  Extent map(const Extent& extent, Function size_of) {
    Extent result{size_of(extent.min), size_of(extent.min)};
    bool unchanged = true;
    for (int size = extent.min; size <= extent.max; ++size) {
      const int mapped = size_of(size);
      unchanged = unchanged && mapped == size;
      if (mapped < result.min) result.min = mapped;
      if (mapped > result.max) result.max = mapped;
    }
    return unchanged ? extent : derived(result.min, result.max);
  }
  // Extents that are derived from now on have at least this symbol.
  int next_symbol() const { return next_derived_; }

  // These three take only what can be fed.
  Shape shape_in_run(const Extents& dims, int run) const;
  std::vector<DeclaredDim> declare(const Extents& dims);
  void append_bounds(std::string& bounds, const std::string& input, const Extents& dims) const;

 private:
  struct InputSymbol {
    Extent extent;
    int bound_min = 0;
    int bound_max = 0;
    std::array<int, runs_max> sizes{};
  };

  Extent draw_extent(int size_max, bool nonempty);
  Extent add_symbol(int size_max);
  Extent add(InputSymbol symbol);
  int draw_size(int bound_min, int bound_max);
  bool is_full() const { return symbols_.size() + 1 == first_derived_symbol; }

  Choices& choices_;
  const Features& features_;
  SmallVector<InputSymbol, first_derived_symbol> symbols_;  // symbol 1 comes first
  int next_derived_ = first_derived_symbol;
};

}  // namespace fakenpu::generation
