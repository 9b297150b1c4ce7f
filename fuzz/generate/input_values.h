#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "fuzz/generate/choices.h"
#include "fuzz/generate/input_sizes.h"

namespace fakenpu::generation {

// What the elements of an input must be.
enum class ValueRule : std::uint8_t {
  zeros,
  ones,
  positive,
  fractions,  // between 0 and 1
  boxes,      // positive, and rising along the last axis
};

using ValueRules = std::map<std::string, ValueRule>;  // by the name of the input

// True if `draw_input_values` has a use for facts.
bool has_inputs_with_roles(const Model& model);

// The inputs of `run` in these sizes, with new values in the seeded ones. With the model's `facts` for these sizes,
// values suit each input's role. Wide integers with no known role keep to the values that they had.
Run draw_input_values(Choices& choices, const Model& model, const Run& run, const OpenSizes& open,
                      const SizeList& sizes, const ValueFacts* facts, const ValueRules& rules);

}  // namespace fakenpu::generation
