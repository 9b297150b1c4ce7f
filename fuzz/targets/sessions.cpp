#include "fuzz/targets/sessions.h"

#include <vector>

#include "scenarios/format/overlaps.h"
#include "support/process/turns.h"

namespace fakenpu {
namespace {

// What is logged during a run's turn is that run's.
bool perform_together(RunGroup group, const RunPerformer& performer, Log& log) {
  const std::size_t start = log.entries.size();
  std::vector<std::size_t> owners;
  const auto note_owner = [&](std::size_t job) {
    performer.update_log();
    owners.resize(log.entries.size() - start, job);
  };
  const bool overlapped = process::take_turns({.jobs = group.size(),
                                               .run = [&](std::size_t job) { performer.run(group.first + job); },
                                               .after_turn = note_owner,
                                               .turn_seconds_max = performer.turn_seconds_max});
  std::vector<std::vector<LogEntry>> by_run(group.size());
  for (std::size_t i = 0; i < owners.size(); ++i) by_run[owners[i]].push_back(std::move(log.entries[start + i]));
  log.entries.resize(start);
  for (std::vector<LogEntry>& entries : by_run) {
    for (LogEntry& entry : entries) log.entries.push_back(std::move(entry));
    log.ends.push_back(log.entries.size());
  }
  return overlapped;
}

}  // namespace

void perform_runs(std::span<const Run> runs, const RunPerformer& performer, Log& log, Observation& observation) {
  for (std::size_t run = 0; run < runs.size(); run = group_of(runs, run).last + 1) {
    if (const RunGroup group = group_of(runs, run); group.size() > 1) {
      if (perform_together(group, performer, log)) observation.marks.emplace_back("concurrent-runs");
      continue;
    }
    performer.run(run);
    performer.update_log();
    log.ends.push_back(log.entries.size());
  }
}

Observation observe_last_session(const Scenario& scenario, const std::function<Observation()>& observe_session) {
  std::vector<LogEntry> earlier_faults;
  for (int left = scenario.earlier_sessions; left > 0; --left) {
    Observation earlier = observe_session();
    if (earlier.skipped || !earlier.findings.empty()) return earlier;
    if (!earlier.log) continue;
    for (LogEntry& entry : earlier.log->entries) {
      if (entry.fault) earlier_faults.push_back(std::move(entry));
    }
  }
  Observation last = observe_session();
  if (last.log) last.log->earlier_faults = std::move(earlier_faults);
  return last;
}

}  // namespace fakenpu
