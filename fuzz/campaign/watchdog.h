#pragma once

#include <cstdint>
#include <optional>

#include "fuzz/campaign/harness.h"

namespace fakenpu {

struct CaseLimits {
  double seconds = 0;       // of computing and sleeping; waiting for a core does not count
  double free_seconds = 0;  // of computing, on top, that the size of the case explains
  std::uint64_t bytes = 0;  // resident, in the worker and its children
};

// The user's limits or, where there are none, defaults that grow with the work.
CaseLimits limits_for(std::size_t nodes, std::size_t bytes, const WorkerOptions& options);
CaseLimits limits_for(const Scenario& scenario, const WorkerOptions& options);

// Once one hang is proven, how long to wait for others, given the longest that a healthy case took.
double brief_wait(double slowest_seconds);

// Judges one long case of a process group, from what /proc says of it.
class Watchdog {
 public:
  explicit Watchdog(int group);

  // Call it several times a second. Gives the finding once the case is past a limit.
  std::optional<Finding> look(const CaseLimits& limits);
  // How long the case has computed or slept so far.
  double seconds() const { return busy_seconds_ + idle_seconds_; }

 private:
  int group_;
  double looked_at_;
  std::optional<double> cpu_seconds_;  // at the last look
  double busy_seconds_ = 0;
  double idle_seconds_ = 0;
};

inline constexpr std::string_view hang_property = "no-hang";
inline constexpr std::string_view crash_property = "no-crash";
inline constexpr std::string_view memory_rule = "memory";

Finding crash(std::string_view rule, std::string message);
Finding hang(double limit_seconds);

}  // namespace fakenpu
