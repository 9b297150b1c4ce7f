#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/driver/driver.h"
#include "sim/partition/plan.h"

namespace fakenpu {

// The first three are driver calls.
enum class EventKind : std::uint8_t { query, compile, execute, retry, fallback };

constexpr auto enum_names(EventKind) {
  return std::to_array<std::string_view>({"query", "compile", "execute", "retry", "fallback"});
}

struct Event {
  EventKind kind = EventKind::query;
  DeviceId device;  // of a fallback, the device that the step moves to
  StepId step;      // "none" for a query, and for the calls of a run that went to the CPU as a whole
  DriverStatus status = DriverStatus::ok;
  std::string cause;    // of a failed call, a retry or a fallback
  double duration = 0;  // simulated; each event starts when the one before it ends
};

using Trace = std::vector<Event>;

}  // namespace fakenpu
