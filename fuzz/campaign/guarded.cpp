#include "fuzz/campaign/guarded.h"

#include <algorithm>

#include "fuzz/campaign/isolated.h"
#include "fuzz/campaign/messages.h"
#include "fuzz/known_faults/blame.h"
#include "fuzz/properties/names.h"
#include "fuzz/reference/reference.h"

namespace fakenpu {
namespace {

// A kernel may crash on operands for which its operator is undefined, such as a divisor of zero, and then the input
// that we drew is at fault. This gives a skip once the target has outlived the other runs. Nothing if all are valid.
std::optional<Verdict> skip_for_invalid_runs(Scenario scenario, Target& target, const Operators& operators) {
  const auto is_invalid = [&](const Run& run) {
    return std::ranges::any_of(run_reference(scenario.model, run.inputs, scenario.options, operators).failures,
                               [](const auto& failure) { return failure.error.status == Status::invalid_input; });
  };
  if (std::erase_if(scenario.runs, is_invalid) == 0) return std::nullopt;
  if (!scenario.runs.empty()) scenario.runs[0].concurrent = false;
  observe(target, scenario);
  return Verdict{.skipped = target.name() + " crashes only on an input for which the model is undefined"};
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
  const bool is_suspected = has_suspect(failure, scenario, fault_list_of(target));
  const bool may_be_our_input =
      !options.from_file && failure.property == crash_property && target.traits().has_cpu_gaps;
  if (!is_suspected && !may_be_our_input) return verdict;
  const auto judge_again = [&](const Scenario& variant, const Experiment& experiment) {
    return judge(variant, target, harness.operators, options, experiment);
  };
  const auto experiments = [&]() -> Result<std::string> {
    if (const auto skip = may_be_our_input ? skip_for_invalid_runs(scenario, target, harness.operators) : std::nullopt)
      return encode(WorkerReply(*skip));
    return encode(WorkerReply(blame(verdict, scenario, fault_list_of(target), harness.operators, judge_again)));
  };
  // If their worker fails too, the failure has outlasted the trigger.
  link.end_case();
  const Result<std::string> reply = call_in_worker(experiments, limits_for(scenario, harness.workers));
  return reply ? std::get<Verdict>(decode<WorkerReply>(*reply)) : verdict;
}

}  // namespace fakenpu
