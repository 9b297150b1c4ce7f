#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "scenarios/format/scenario.h"
#include "sim/passes/program.h"

namespace fakenpu::generation {

// One number for each of the `OpenSizes` of a model.
using SizeList = std::vector<std::int64_t>;

// The sizes that a user's model leaves open in its inputs. Dimensions with the same name are one size.
// The scenario must outlive it.
class OpenSizes {
 public:
  struct Size {
    Dim bounds;
    const Value* input = nullptr;  // the first that has it
    std::size_t axis = 0;
  };

  explicit OpenSizes(const Scenario& given);

  std::size_t count() const { return sizes_.size(); }
  const Size& operator[](std::size_t size) const { return sizes_[size]; }

  // As the run has them, or the defaults that it leaves in place.
  SizeList sizes_in(const Run& run) const;
  // Those that only seeded inputs have. The others are settled by values that the user has spelled out.
  std::vector<std::size_t> free_in(const Run& run) const;
  Shape shape_of(const Input& input, const SizeList& sizes) const;

  // The model for exactly these sizes. `limit_exceeded` if they make an input too large for a fuzzer.
  Result<Program> lower_for(const Run& run, const SizeList& sizes, const Operators& operators) const;

 private:
  // Calls `visit` with each axis of the input that is open, and the number of its size.
  template <class Visit>
  void for_each_open_axis(std::string_view input, std::size_t rank, Visit visit) const;

  const Model& model_;
  std::vector<Size> sizes_;
  std::vector<std::vector<std::optional<std::size_t>>> size_at_;  // by input and axis
};

// The bytes of all that a run computes, as far as their shapes are fixed.
std::size_t bytes_computed(const Program& program);

}  // namespace fakenpu::generation
