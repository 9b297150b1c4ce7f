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
  std::optional<Scenario> warm_up;  // as for IsolatedChecker
};

ShrunkFinding unfinished(Scenario scenario, Finding finding, std::vector<std::string> grouping = {}) {
  scenario.finding = FindingNote{finding.property, finding.message, std::move(grouping)};
  return {{.scenario = std::move(scenario), .has_original_weights = true, .stopped_early = true}, std::move(finding)};
}

std::optional<ShrunkFinding> if_same_cause(const Scenario& scenario, const Result<Checked>& checked,
                                           const ShrinkTask& task) {
  if (!checked) return std::nullopt;
  for (const Finding& finding : checked->verdict.findings) {
    if (same_cause(finding, task.finding)) return unfinished(scenario, finding, checked->verdict.grouping);
  }
  return std::nullopt;
}

void shrink_and_send(ShrunkFinding best, const Operators& operators, const ShrinkTask& task, process::Link& link) {
  IsolatedChecker checker(task.harness, task.warm_up);
  const Result<Checked> again = checker.check(best.shrunk.scenario, task.options, task.deadline);
  const std::optional<ShrunkFinding> recurrence = if_same_cause(best.shrunk.scenario, again, task);
  if (recurrence) best = *recurrence;
  best.recurs = recurrence || !again;
  link.send(encode(best));
  if (!recurrence) return;

  const process::Limits own_limits = limits_for(best.shrunk.scenario, WorkerOptions{});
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
  ShrunkFinding best = shrink_for(failing, {task.finding, harness, task.options, task.deadline, task.warm_up});
  const double deadline = std::max(task.deadline, seconds_now() + seconds_min);
  const Result<Checked> checked = IsolatedChecker(task.harness).check(best.shrunk.scenario, task.options, deadline);
  if (checked && !if_same_cause(best.shrunk.scenario, checked, task)) return shrink_for(failing, task);
  best.finding = task.finding;  // it names the true limit
  best.shrunk.scenario.finding->message = task.finding.message;
  return best;
}

// One node on one device: the smallest scenario that makes the target ask its heuristic.
Scenario one_node_scenario(const Scenario& like) {
  Scenario one_node{.target = like.target, .heuristic = like.heuristic};
  Model& model = one_node.model;
  model.opsets = {{"", 21}};
  const ValueId x = model.values.add({.name = "x", .dtype = DType::float32, .dims = std::vector{DeclaredDim{1}}});
  const ValueId y = model.values.add({.name = "y", .dtype = DType::float32, .dims = std::vector{DeclaredDim{1}}});
  model.main() = {.name = "g",
                  .inputs = {x},
                  .outputs = {y},
                  .nodes = {model.nodes.add({.op = "Relu", .inputs = {x}, .outputs = {y}})}};
  one_node.devices.push_back({.all_ops = true});
  one_node.devices[0].name = "npu";
  return one_node;
}

// The one-node scenario comes first. If that hangs too, as when a heuristic never flushes, it is the result. If not, it
// starts the heuristic in each worker, so that a slow start does not pass for a hang under a tight limit.
ShrunkFinding shrink_hang(const Scenario& failing, ShrinkTask task, double slowest) {
  const process::Limits limits = limits_for(failing, task.harness.workers);
  const Scenario one_node = one_node_scenario(failing);
  const double began = seconds_now();
  Harness patient = task.harness;
  patient.workers.case_seconds = std::clamp(task.deadline - began, limits.seconds / 4, limits.seconds);
  const Result<Checked> checked = IsolatedChecker(patient).check(one_node, {.deterministic = false});
  if (if_same_cause(one_node, checked, task)) {
    ShrunkFinding result = unfinished(one_node, task.finding);
    result.shrunk.has_original_weights = result.shrunk.stopped_early = false;
    return result;
  }
  const double start_seconds = seconds_now() - began;
  if (checked && !std::ranges::contains(checked->verdict.findings, crash_property, &Finding::property)) {
    task.warm_up = one_node;
  }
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

bool same_cause(const Finding& a, const Finding& b) {
  return a.property == b.property && a.rule == b.rule && a.known_fault == b.known_fault;
}

ShrunkFinding shrink_isolated(const Scenario& failing, const Finding& finding, const Harness& harness,
                              const CheckOptions& options, double deadline, double slowest_seconds) {
  const ShrinkTask task{finding, harness, options, deadline};
  if (is_over(deadline)) return unfinished(failing, finding);
  if (finding.property == hang_property) return shrink_hang(failing, task, slowest_seconds);
  return finding.rule == memory_rule ? shrink_out_of_memory(failing, task) : shrink_for(failing, task);
}

}  // namespace fakenpu
