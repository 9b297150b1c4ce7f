#pragma once

#include <span>

#include "fuzz/targets/ort/kernel_triggers.h"

namespace fakenpu {

// Those that webgpu/known_faults.yaml names.
std::span<const KernelTrigger> webgpu_triggers();

}  // namespace fakenpu
