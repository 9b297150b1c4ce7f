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
  empty_constant_operand,  // optimisation, and an Add, Sub, Mul or Div with an empty constant
};

constexpr auto enum_names(Trigger) {
  return std::to_array<std::string_view>(
      {"two_device_memories", "control_flow", "overridden_initializer", "empty_constant_operand"});
}

bool has_trigger(const Scenario& scenario, Trigger trigger);

}  // namespace fakenpu
