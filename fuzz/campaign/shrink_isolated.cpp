#include "fuzz/campaign/shrink_isolated.h"

#include <algorithm>

#include "fuzz/campaign/isolated.h"
#include "fuzz/campaign/shrink_worker.h"

namespace fakenpu {
namespace {

constexpr std::uint64_t brief_megabytes = 1024;

struct ShrinkTask {
  const Finding& finding;
  const Harness& harness;
  const CheckOptions& options;
  double deadline;
  StartMode start = StartMode::assume_quick;
  const std::vector<Footprint>* other_causes = nullptr;
};

ShrunkFinding unfinished(Scenario scenario, Finding finding, std::vector<std::string> grouping = {}) {
  scenario.finding = FindingNote{finding.property, finding.message, std::move(grouping)};
  return {{.scenario = std::move(scenario), .has_original_weights = true, .stopped_early = true}, std::move(finding)};
}

std::optional<ShrunkFinding> if_same_rule(const Scenario& scenario, const Result<Checked>& checked,
                                          const ShrinkTask& task) {
  if (!checked) return std::nullopt;
  for (const Finding& finding : checked->verdict.findings) {
    if (same_rule(finding, task.finding)) return unfinished(scenario, finding, checked->verdict.grouping);
  }
  return std::nullopt;
}

// A wrong value that feeds a shape or an index breaks another rule further on. So see whether the scenario gives wrong
// values once some of its nodes are taken out.
std::optional<WrongValues> find_upstream(const Scenario& shrunk, const Operators& operators, const ShrinkTask& task,
                                         IsolatedChecker& checker) {
  const Finding wrong_values{.property = "same-results", .rule = "values"};
  const Finding& finding = task.finding;
  const bool may_follow = finding.property == wrong_values.property || finding.property == "expected-status";
  const Footprint whole = footprint_of(shrunk);
  if (!may_follow || !finding.known_fault.empty() || same_rule(finding, wrong_values) || whole.nodes == 1) return {};
  for (Scenario& part : shrink_candidates(shrunk, operators)) {
    const Footprint kept = footprint_of(part);
    if (kept.nodes >= whole.nodes || !can_explain(kept, whole) || !keeps_its_cause(part, shrunk, {})) continue;
    const Result<Checked> checked = checker.check(part, task.options, task.deadline);
    if (!checked) break;
    for (const Finding& found : checked->verdict.findings) {
      if (same_rule(found, wrong_values)) return WrongValues{std::move(part), found};
    }
  }
  return std::nullopt;
}

void shrink_and_send(ShrunkFinding best, const Operators& operators, const ShrinkTask& task, process::Link& link) {
  IsolatedChecker checker(task.harness, task.start);
  const Result<Checked> again = checker.check(best.shrunk.scenario, task.options, task.deadline);
  const std::optional<ShrunkFinding> recurrence = if_same_rule(best.shrunk.scenario, again, task);
  if (recurrence) best = *recurrence;
  best.recurs = recurrence || !again;
  link.send(encode(best));
  if (!recurrence) return;

  const Scenario original = best.shrunk.scenario;
  const process::Limits own_limits = limits_for(original, without_time_limit(task.harness.workers));
  ShrinkOptions options{.batch = task.harness.workers.jobs};
  options.should_stop = [&] {
    link.begin_case(own_limits);
    return is_over(task.deadline);
  };
  options.first_failing = [&](std::span<const Scenario> candidates) {
    link.end_case();
    std::optional<std::size_t> first;
    const auto job = [&](std::size_t i) -> std::optional<Job> {
      if (task.other_causes != nullptr && !keeps_its_cause(candidates[i], original, *task.other_causes)) return {};
      return Job{candidates[i], task.options};
    };
    const auto done = [&](std::size_t i, const Result<Checked>& checked) {
      if (first && *first < i) return;
      if (auto found = if_same_rule(candidates[i], checked, task)) first = i, best = std::move(*found);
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
  link.end_case();
  link.send(encode(best));
  if (task.other_causes == nullptr || best.shrunk.stopped_early) return;

  const auto try_swap = [&](const Scenario& variant, const std::string& op) {
    const Result<Checked> checked = checker.check(variant, task.options, task.deadline);
    if (if_same_rule(variant, checked, task)) return SwapResult::fails;
    const bool passes = checked && checked->verdict.passed() && checked->verdict.checked.operators.contains(op);
    return passes ? SwapResult::passes : SwapResult::untested;
  };
  best.upstream = find_upstream(best.shrunk.scenario, operators, task, checker);
  if (!best.upstream) best.needs = needs_of(best.shrunk.scenario, *task.other_causes, try_swap);
  if (best.upstream || !is_over(task.deadline)) link.send(encode(best));
}

ShrunkFinding shrink_for(const Scenario& failing, const ShrinkTask& task) {
  const auto body = [&](const ShrunkFinding& from, const Operators& operators, process::Link& link) {
    shrink_and_send(from, operators, task, link);
  };
  return shrink_in_worker(unfinished(failing, task.finding), body, task.harness.operators, task.deadline);
}

// Every candidate that hangs or runs out of memory costs a whole limit. So shrink under tight limits, and then try the
// result under the true ones, for `seconds_min` however late it is.
ShrunkFinding shrink_under(const WorkerOptions& tight, const Scenario& failing, const ShrinkTask& task,
                           double seconds_min) {
  const Harness harness{task.harness.make_target, task.harness.operators, tight};
  ShrunkFinding best = shrink_for(failing, {task.finding, harness, task.options, task.deadline, task.start});
  const double deadline = std::max(task.deadline, seconds_now() + seconds_min);
  const Result<Checked> checked = IsolatedChecker(task.harness).check(best.shrunk.scenario, task.options, deadline);
  if (checked && !if_same_rule(best.shrunk.scenario, checked, task)) return shrink_for(failing, task);
  best.finding = task.finding;  // it names the true limit
  best.shrunk.scenario.finding->message = task.finding.message;
  return best;
}

ShrunkFinding hang_on_one_node(const Scenario& failing, const Finding& finding) {
  ShrunkFinding result = unfinished(one_node_scenario(failing), finding);
  result.shrunk.has_original_weights = result.shrunk.stopped_early = false;
  return result;
}

// The shrinker's own workers warm up first, so that a slow start does not pass for a hang under a tight limit.
ShrunkFinding shrink_hang(const Scenario& failing, ShrinkTask task, double slowest) {
  const process::Limits limits = limits_for(failing, task.harness.workers);
  const Scenario one_node = one_node_scenario(failing);
  const double began = seconds_now();
  const Result<Checked> checked = IsolatedChecker(task.harness, StartMode::warm_up_only)
                                      .check(one_node, {.deterministic = false}, task.deadline + limits.seconds / 4);
  if (if_same_rule(one_node, checked, task)) return hang_on_one_node(failing, task.finding);
  const double start_seconds = seconds_now() - began;
  task.start = StartMode::warm_up_only;
  WorkerOptions tight = task.harness.workers;
  tight.case_seconds = std::min(limits.seconds, brief_wait(slowest)) + limits.free_seconds / 10;
  return shrink_under(tight, failing, task, start_seconds + 3 * *tight.case_seconds);
}

ShrunkFinding shrink_out_of_memory(const Scenario& failing, const ShrinkTask& task) {
  const process::Limits limits = limits_for(failing, task.harness.workers);
  WorkerOptions tight = task.harness.workers;
  tight.case_megabytes = std::min(limits.bytes >> 20, brief_megabytes);
  return shrink_under(tight, failing, task, limits.seconds / 4);
}

}  // namespace

bool same_rule(const Finding& a, const Finding& b) {
  return a.property == b.property && (a.rule == b.rule || a.property == hang_property) &&
         a.known_fault == b.known_fault;
}

ShrunkFinding shrink_isolated(const Scenario& failing, const Finding& finding, const Harness& harness,
                              const CheckOptions& options, double deadline, double slowest_seconds,
                              const std::vector<Footprint>* other_causes) {
  ShrinkTask task{finding, harness, options, deadline};
  if (finding.property == hang_property && finding.rule == start_rule) return hang_on_one_node(failing, finding);
  if (is_over(deadline)) return unfinished(failing, finding);
  if (finding.property == hang_property) return shrink_hang(failing, task, slowest_seconds);
  if (finding.rule == memory_rule) return shrink_out_of_memory(failing, task);
  task.other_causes = other_causes;
  return shrink_for(failing, task);
}

}  // namespace fakenpu
