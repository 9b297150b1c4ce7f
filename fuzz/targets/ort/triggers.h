#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "scenarios/format/scenario.h"

namespace fakenpu {

// What a scenario must have for a known fault to be able to show in it.
enum class Trigger : std::uint8_t {
  two_device_memories,     // two usable devices with `device_memory`
  control_flow,            // an If or Loop
  overridden_initializer,  // a device with `device_memory`, and a run that overrides an initializer which is read twice
  // The rest need optimisation.
  empty_constant_operand,         // an Add, Sub, Mul or Div with an empty constant
  large_constant_in_constant_if,  // an If whose condition is constant, with a constant of 128 bytes in that branch
  omitted_output,                 // a node that omits an output
  transposed_pad_with_axes,       // a Pad with `axes`, behind a Transpose
};

constexpr auto enum_names(Trigger) {
  return std::to_array<std::string_view>({"two_device_memories", "control_flow", "overridden_initializer",
                                          "empty_constant_operand", "large_constant_in_constant_if", "omitted_output",
                                          "transposed_pad_with_axes"});
}

bool has_trigger(const Scenario& scenario, Trigger trigger);

// The scenario with `device_memory` left only to the first provider that has it.
Scenario with_one_device_memory(Scenario scenario);

}  // namespace fakenpu
