#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "scenarios/format/scenario.h"

namespace fakenpu {

// What a scenario must have for a known fault to be able to show in it.
enum class Trigger : std::uint8_t {
  two_device_memories,        // two usable devices with `device_memory`
  control_flow,               // an If or Loop
  overridden_initializer,     // a device with `device_memory`, and a run that overrides an initializer with two readers
  size_of_shape,              // a Size of a Shape, or of a list computed from one
  returned_iteration_number,  // a Loop whose body has its first input among its outputs
  // The rest need optimisation.
  empty_constant_operand,         // an Add, Sub, Mul or Div with an empty constant
  large_constant_in_constant_if,  // an If whose condition is constant, with a constant of 128 bytes in a branch
  capturing_constant_if,          // an If whose condition is constant, and whose branches read values from outside
  nested_constant_if,             // an If whose condition is constant, inside a body
  shape_of_cast,                  // a Shape behind a Cast
  omitted_output,                 // a node that omits an output
  transposed_pad_with_axes,       // a Pad with `axes`, behind a Transpose
  computed_reshape,               // a Reshape, Squeeze or Unsqueeze whose second operand a node computes
  empty_reshapes,                 // one of those behind another, with a fixed shape that is empty
  padded_max_pool,                // a MaxPool behind a Pad
  gemm_and_identity_transpose,    // a Gemm, or a MatMul that may become one, and a Transpose with `perm` [0, 1]
};

constexpr auto enum_names(Trigger) {
  return std::to_array<std::string_view>(
      {"two_device_memories", "control_flow", "overridden_initializer", "size_of_shape", "returned_iteration_number",
       "empty_constant_operand", "large_constant_in_constant_if", "capturing_constant_if", "nested_constant_if",
       "shape_of_cast", "omitted_output", "transposed_pad_with_axes", "computed_reshape", "empty_reshapes",
       "padded_max_pool", "gemm_and_identity_transpose"});
}

bool has_trigger(const Scenario& scenario, Trigger trigger);

// The scenario with `device_memory` left only to the first provider that has it.
Scenario with_one_device_memory(Scenario scenario);

}  // namespace fakenpu
