#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "sim/base/limits.h"

namespace fakenpu {

enum class CpuDevices : std::uint8_t { allowed, disabled, only };

constexpr auto enum_names(CpuDevices) { return std::to_array<std::string_view>({"allowed", "disabled", "only"}); }

enum class OutOfBounds : std::uint8_t { error, cpu };

constexpr auto enum_names(OutOfBounds) { return std::to_array<std::string_view>({"error", "cpu"}); }

// The runtime's switches, named as in a scenario file. docs/runtime.md gives their rules.
struct Options {
  bool host_cpu = true;
  CpuDevices cpu_devices = CpuDevices::allowed;
  bool fallback = true;
  bool fold = true;
  std::size_t max_tensor_bytes = limits::tensor_bytes;
  std::int64_t max_loop_iterations = limits::loop_iterations;
  std::string bounds;
  OutOfBounds out_of_bounds = OutOfBounds::error;

  bool operator==(const Options&) const = default;
};

}  // namespace fakenpu
