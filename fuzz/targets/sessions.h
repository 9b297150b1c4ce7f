#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>

#include "fuzz/targets/target.h"

// What targets share in carrying out `concurrent` and `earlier_sessions`.
namespace fakenpu {

struct RunPerformer {
  // Concurrent runs take turns: each must call process::end_turn wherever another should cut in.
  std::function<void(std::size_t run)> run;
  std::function<void()> update_log = [] {};
  std::optional<double> turn_seconds_max;  // as in process::Turns; only where there is no log to keep in order
};

// Performs the runs, and ends a phase of the log for each.
void perform_runs(std::span<const Run> runs, const RunPerformer& performer, Log& log, Observation& observation);

// Observes the scenario's earlier sessions and then the one that counts.
Observation observe_last_session(const Scenario& scenario, const std::function<Observation()>& observe_session);

}  // namespace fakenpu
