#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "fuzz/generate/choices.h"
#include "fuzz/generate/input_roles.h"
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

constexpr auto enum_names(ValueRule) {
  return std::to_array<std::string_view>(
      {"zeros", "ones", "positive values", "values between 0 and 1", "ordered boxes"});
}

using ValueRules = std::map<std::string, ValueRule>;  // by the name of the input

InputRole role_by_name(const Model& model, const Input& input, const ValueFacts& facts);

// True if `draw_input_values` has a use for facts.
bool has_inputs_with_roles(const Model& model);

// The inputs of `run` in these sizes, with new values in the seeded ones. With the model's `facts` for these sizes,
// values suit each input's role. Wide integers with no known role keep to the values that they had.
Run draw_input_values(Choices& choices, const Model& model, const Run& run, const OpenSizes& open,
                      const SizeList& sizes, const ValueFacts* facts, const ValueRules& rules);

}  // namespace fakenpu::generation
