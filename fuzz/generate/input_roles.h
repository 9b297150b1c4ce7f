#pragma once

#include <cstdint>
#include <optional>

#include "sim/passes/bounds.h"
#include "sim/passes/program.h"

namespace fakenpu::generation {

// What a model does with an input, as far as that limits its values.
struct InputRole {
  std::optional<Range> indices;              // it indexes tables, and these values are inside all of them
  bool is_written_to = false;                // one of those tables is, by a scatter that combines nothing
  bool is_mask = false;                      // ones for tokens and zeros for padding, along its last axis
  bool is_positions = false;                 // consecutive numbers along its last axis
  bool may_pad = true;                       // false where kernels work out the length of a cache from the mask
  std::optional<std::int64_t> zero_divisor;  // the value that would make it a divisor of zero, among integers
  std::optional<std::int64_t> awaited;       // a single number is compared with this, as a sample rate is
};

// False for floats that are plainly data, such as an image or a cache.
bool may_have_role(const Value& input);

// Follows the input through the operators that only move or convert it. The name decides only what the graph leaves
// open, such as whether a table holds words or positions. `facts` give the sizes of tables, and constants.
InputRole role_of_input(const Model& model, ValueId input, const ValueFacts& facts);

}  // namespace fakenpu::generation
