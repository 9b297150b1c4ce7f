#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "fuzz/campaign/harness.h"
#include "support/process/worker.h"

// The limits on one case, and the findings for a worker that passes them or crashes.
namespace fakenpu {

// The user's limits or, where there are none, defaults that grow with the work.
process::Limits limits_for(std::size_t nodes, std::size_t bytes, const WorkerOptions& options);
process::Limits limits_for(const Scenario& scenario, const WorkerOptions& options);

// For generating or shrinking a case. The user's time limit is for the target alone; the memory limit holds for all.
inline WorkerOptions without_time_limit(WorkerOptions options) {
  options.case_seconds.reset();
  return options;
}

// Once one hang is proven, how long to wait for others, given the longest that a healthy case took.
double brief_wait(double slowest_seconds);

inline constexpr std::string_view hang_property = "no-hang";
inline constexpr std::string_view crash_property = "no-crash";
inline constexpr std::string_view memory_rule = "memory";
inline constexpr std::string_view start_rule = "start";  // of a hang on a model of one node, with time to start

Finding crash(std::string_view rule, std::string message);
Finding hang(double limit_seconds);
Finding finding_of(const process::Failure& failure);

}  // namespace fakenpu
