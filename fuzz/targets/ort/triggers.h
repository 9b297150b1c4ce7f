#pragma once

#include <span>

#include "fuzz/known_faults/list.h"

namespace fakenpu {

// Those that known_faults.yaml names.
std::span<const Trigger> ort_triggers();

// The scenario with `device_memory` left only to the first provider that has it.
Scenario with_one_device_memory(Scenario scenario);

}  // namespace fakenpu
