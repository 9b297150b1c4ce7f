#include "fuzz/campaign/shrink_isolated.h"

#include <algorithm>

#include "fuzz/campaign/isolated.h"
#include "fuzz/campaign/messages.h"
#include "fuzz/campaign/worker.h"

namespace fakenpu {
namespace {

constexpr std::uint64_t brief_megabytes = 1024;
constexpr double overrun_seconds = 1;

struct Task {
  const Finding& finding;
  const Harness& harness;
  const CheckOptions& options;
  double deadline;
};

ShrunkFinding unfinished(Scenario scenario, Finding finding, std::vector<std::string> grouping = {}) {
  scenario.finding = FindingNote{finding.property, finding.message, std::move(grouping)};
  return {{.scenario = std::move(scenario), .has_original_weights = true, .stopped_early = true}, std::move(finding)};
}

std::optional<ShrunkFinding> if_same_cause(const Scenario& scenario, const Result<Checked>& checked, const Task& task) {
  if (!checked) return std::nullopt;
  for (const Finding& finding : checked->verdict.findings) {
    if (same_cause(finding, task.finding)) return unfinished(scenario, finding, checked->verdict.grouping);
  }
  return std::nullopt;
}

// In the worker. Each improvement is sent at once, so that it outlives a crash of the shrinker or a Ctrl-C.
void shrink_and_send(ShrunkFinding best, const Operators& operators, const Task& task, Link& link) {
  IsolatedChecker checker(task.harness);
  const Result<Checked> again = checker.check(best.shrunk.scenario, task.options, task.deadline);
  const std::optional<ShrunkFinding> recurrence = if_same_cause(best.shrunk.scenario, again, task);
  if (recurrence) best = *recurrence;
  best.recurs = recurrence || !again;
  link.send(encode(best));
  if (!recurrence) return;

  const CaseLimits own_limits = limits_for(best.shrunk.scenario, WorkerOptions{});
  ShrinkOptions options{.batch = task.harness.workers.jobs};
  options.should_stop = [&] {
    link.begin_case(own_limits);
    return is_over(task.deadline);
  };
  options.first_failing = [&](std::span<const Scenario> candidates) {
    link.end_case();
    std::optional<std::size_t> first;
    const auto job = [&](std::size_t i) { return Job{candidates[i], task.options}; };
    const auto done = [&](std::size_t i, const Result<Checked>& checked) {
      if (first && *first < i) return;
      if (auto found = if_same_cause(candidates[i], checked, task)) first = i, best = std::move(*found);
    };
    checker.check_each(candidates.size(), job, done, task.deadline);
    if (first) link.send(encode(best));
    link.begin_case(own_limits);
    return first;
  };

  link.begin_case(own_limits);
  Shrunk shrunk = shrink(best.shrunk.scenario, {}, operators, options);
  shrunk.scenario.finding = best.shrunk.scenario.finding;
  best.shrunk = std::move(shrunk);
  link.send(encode(best));
}

// False if the shrinker itself crashed or hung.
bool improve(ShrunkFinding& best, const Operators& operators, const Task& task) {
  Worker worker([&](Link& link) { shrink_and_send(best, operators, task, link); }, false);
  while (!worker.has_ended() && !is_over(task.deadline + overrun_seconds)) {
    wait_for_any(std::array{&worker});
    std::optional<std::string> latest;
    while (auto message = worker.next_message()) latest = std::move(message);
    if (latest) best = decode<ShrunkFinding>(*latest);
  }
  return !worker.failure();
}

ShrunkFinding shrink_in_worker(const Scenario& failing, const Task& task) {
  ShrunkFinding best = unfinished(failing, task.finding);
  if (!is_over(task.deadline) && !improve(best, task.harness.operators, task)) {
    improve(best, WithoutKernels(task.harness.operators), task);  // the fault may be in a kernel
  }
  return best;
}

// Every candidate that hangs or blows up costs a whole limit. So shrink under tight limits, and then try the result
// under the true ones. Nothing if it then passes.
std::optional<ShrunkFinding> shrink_under_tight_limits(const Scenario& failing, const Task& task, double slowest) {
  const CaseLimits limits = limits_for(failing, task.harness.workers);
  Harness tight = task.harness;
  if (task.finding.property == hang_property) {
    tight.workers.case_seconds = std::min(limits.seconds, brief_wait(slowest)) + limits.free_seconds / 10;
  } else {
    tight.workers.case_megabytes = std::min(limits.bytes >> 20, brief_megabytes);
  }
  ShrunkFinding best = shrink_in_worker(failing, {task.finding, tight, task.options, task.deadline});
  // However late it is, wait long enough to tell a hang from a heuristic that is slow to start.
  const double least_wait = slowest > 0 ? overrun_seconds + brief_wait(slowest) : limits.seconds / 2;
  const double deadline = std::max(task.deadline, seconds_now() + least_wait);
  const Result<Checked> checked = IsolatedChecker(task.harness).check(best.shrunk.scenario, task.options, deadline);
  if (checked && !if_same_cause(best.shrunk.scenario, checked, task)) return std::nullopt;
  best.finding = task.finding;  // it names the true limit
  best.shrunk.scenario.finding->message = task.finding.message;
  return best;
}

}  // namespace

bool same_cause(const Finding& a, const Finding& b) {
  return a.property == b.property && a.rule == b.rule && a.known_fault == b.known_fault;
}

ShrunkFinding shrink_isolated(const Scenario& failing, const Finding& finding, const Harness& harness,
                              const CheckOptions& options, double deadline, double slowest_seconds) {
  const Task task{finding, harness, options, deadline};
  if (!is_over(deadline) && (finding.property == hang_property || finding.rule == memory_rule)) {
    if (auto shrunk = shrink_under_tight_limits(failing, task, slowest_seconds)) return std::move(*shrunk);
  }
  return shrink_in_worker(failing, task);
}

}  // namespace fakenpu
