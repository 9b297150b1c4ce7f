#include "fuzz/campaign/guarded.h"

#include <algorithm>
#include <functional>

#include "fuzz/campaign/isolated.h"
#include "fuzz/campaign/messages.h"
#include "fuzz/known_faults/blame.h"
#include "fuzz/properties/names.h"
#include "fuzz/reference/reference.h"

namespace fakenpu {
namespace {

// A kernel may crash on operands for which its operator is undefined, such as a divisor of zero. Our input is at fault
// if the runtime's CPU alone crashes too, and the case outlives its other runs.
bool crashes_by_invalid_input(const Scenario& scenario, Target& target, const CheckOptions& options,
                              const Harness& harness) {
  const auto in_worker = [&](const std::function<bool()>& holds) {
    const auto reply = call_in_worker([&]() -> Result<std::string> { return holds() ? "yes" : ""; },
                                      limits_for(scenario, harness.workers));
    return reply && !reply->empty();
  };
  const auto is_invalid = [&](const Run& run) {
    return std::ranges::any_of(run_reference(scenario.model, run.inputs, scenario.options, harness.operators).failures,
                               [](const auto& failure) { return failure.error.status == Status::invalid_input; });
  };
  const auto holds_on_valid_runs = [&] {
    Scenario valid = scenario;
    if (std::erase_if(valid.runs, is_invalid) == 0) return false;
    if (!valid.runs.empty()) valid.runs[0].concurrent = false;
    return std::ranges::all_of(check(valid, target, harness.operators, options).findings,
                               [](const Finding& finding) { return !finding.known_fault.empty(); });
  };
  const auto runs_alone = [&] {
    observe(target, scenario, Experiment{.without_devices = true});
    return true;
  };
  return in_worker(holds_on_valid_runs) && !in_worker(runs_alone);
}

}  // namespace

Finding exception_finding() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return crash(memory_rule, "the case ran out of memory");
  } catch (const std::exception& exception) {
    return crash("exception", std::string("uncaught exception: ") + exception.what());
  } catch (...) {
    return crash("exception", "uncaught exception");
  }
}

Error start_error(const Finding& failure) {
  return {Status::invalid_input, "the target did not start: " + failure.message};
}

std::unique_ptr<Target> start_target(TargetKind kind, const Harness& harness, process::Link& link) {
  // The user's limits are for cases, and may be far too tight for loading a runtime.
  process::Limits limits = limits_for(0, 0, WorkerOptions{});
  limits.seconds += harness.workers.start_seconds;
  link.begin_case(limits);
  Result<std::unique_ptr<Target>> target;
  try {
    target = harness.make_target(kind);
  } catch (...) {
    target = std::unexpected(start_error(exception_finding()));
  }
  link.send(encode(target ? WorkerReply(TargetStarted{(*target)->name(), (*target)->traits()})
                          : WorkerReply(target.error())));
  return target ? std::move(*target) : nullptr;
}

Verdict check_guarded(const Scenario& scenario, Target& target, const CheckOptions& options, const Operators& operators,
                      const process::Limits& limits, process::Link& link) {
  link.begin_case(limits);
  Verdict verdict;
  try {
    verdict = check(scenario, target, operators, options);
  } catch (...) {
    Finding& finding = verdict.findings.emplace_back(exception_finding());
    finding.known_fault = target.known_fault(scenario, finding);
  }
  link.end_case();
  return verdict;
}

Verdict blame_worker_failure(Finding failure, const Scenario& scenario, Target& target, const CheckOptions& options,
                             const Harness& harness, process::Link& link) {
  failure.known_fault = target.known_fault(scenario, failure);
  Verdict verdict{.findings = {failure}};
  link.end_case();
  const bool may_be_our_input =
      !options.from_file && failure.property == crash_property && target.traits().has_cpu_gaps;
  if (may_be_our_input && crashes_by_invalid_input(scenario, target, options, harness))
    return {.skipped = target.name() + " crashes on an input for which the model is undefined, also with no device"};
  if (!has_suspect(failure, scenario, fault_list_of(target))) return verdict;
  const auto judge_again = [&](const Scenario& variant, const Experiment& experiment) {
    return judge(variant, target, harness.operators, options, experiment);
  };
  const auto experiments = [&]() -> Result<std::string> {
    return encode(WorkerReply(blame(verdict, scenario, fault_list_of(target), harness.operators, judge_again)));
  };
  // If their worker fails too, the failure has outlasted the trigger.
  const Result<std::string> reply = call_in_worker(experiments, limits_for(scenario, harness.workers));
  return reply ? std::get<Verdict>(decode<WorkerReply>(*reply)) : verdict;
}

}  // namespace fakenpu
