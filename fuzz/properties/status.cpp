#include <fmt/format.h>

#include "fuzz/properties/causes.h"
#include "fuzz/properties/properties.h"
#include "sim/base/enum_names.h"
#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

// Prepare, or one run.
using Attempt = std::optional<std::size_t>;

std::string name_of_attempt(Attempt run) { return run ? fmt::format("run {}", *run + 1) : "prepare"; }

std::optional<Error> error_in(const Observation& observation, Attempt run) {
  return observation.prepare_error || !run || *run >= observation.runs.size() ? observation.prepare_error
                                                                              : observation.runs[*run].error;
}

// Runs the scenario again without the suspects, to say whose failure it is.
Finding blame_failure(const Evidence& evidence, Attempt run, const Error& error) {
  const std::string what = name_of_attempt(run);
  const Target& target = evidence.target;
  if (evidence.traits.has_cpu_gaps) {
    // A control run that was not reported properly shows no gap.
    for (const Finding& finding : evidence.control(false).findings) {
      if (finding.property == "valid-observation") return finding;
    }
    if (const auto alone = error_in(evidence.control(false), run))
      return broken(beyond_target_rule, "{} fails on the CPU of {} alone: {}", what, target.name(), alone->message);
  }
  if (const auto optimised = evidence.is_optimised() ? error_in(evidence.control(true), run) : std::nullopt) {
    return broken("optimiser: " + target.kind_of_failure(*optimised),
                  "with the optimiser, and even without a provider, {} fails: {}", what, optimised->message);
  }
  if (run && error.status == Status::out_of_bounds && evidence.traits.bounds == BoundsCheck::by_devices)
    return {"bounds", fmt::format("{} is inside the bounds, but {}", what, error.message), "refused inside"};
  return broken((run ? "run: " : "prepare: ") + target.kind_of_failure(error),
                "{} fails without cause, or could have recovered: {}", what, describe(error));
}

// What a hosted fake tells its runtime must reach the caller.
Judgement failures_are_passed_on(const LogIndex& log, Attempt run, const std::optional<Error>& error) {
  for (const LogEntry& entry : run ? log.of_run(*run) : log.of_prepare()) {
    if (entry.kind != EntryKind::failure || (error && error->message.contains(entry.cause))) continue;
    return broken(error ? "failure not reported" : "failure ignored", "{} is {}, though \"{}\" failed: {}",
                  name_of_attempt(run), describe(error), log.device(entry.device).name, entry.cause);
  }
  return std::nullopt;
}

Judgement judge_prepare(const Evidence& evidence) {
  const std::optional<Error>& error = evidence.observation.prepare_error;
  if (auto finding = evidence.log ? failures_are_passed_on(*evidence.log, {}, error) : std::nullopt) return finding;
  if (error) {
    // `check` reports a scenario that is itself at fault, and `valid-plan` a bad grouping.
    const bool is_reported =
        evidence.bad_scenario || error->status == Status::invalid_plan || evidence.observation.dropped_claims;
    if (is_reported || Causes(evidence).explain(error->status)) return std::nullopt;
    return blame_failure(evidence, {}, *error);
  }
  if (!evidence.log) return std::nullopt;
  for (const StepId step : evidence.log->steps.ids()) {
    if (evidence.log->steps[step].was_tried && !evidence.log->steps[step].compiled_on)
      return broken("compile failure ignored", "prepare is ok, though {} compiled nowhere",
                    evidence.log->describe_step(step));
  }
  return std::nullopt;
}

Judgement judge_success(const Evidence& evidence, std::size_t run) {
  const Truth& truth = evidence.truths[run];
  if (const std::string* name = short_buffer(evidence, run))
    return broken("short buffer accepted", "run {} is ok, though the buffer for \"{}\" is too small", run + 1, *name);
  if (!evidence.log || truth.goes_to_host) return std::nullopt;
  const LogIndex& log = *evidence.log;

  for (const Reference::Failure& failure : truth.reference.failures) {
    const auto runs_it = [&](const LoggedStep& step) { return std::ranges::contains(step.nodes, failure.node); };
    if (failure.error.status != Status::timeout && !evidence.is_rewritten() &&
        std::ranges::any_of(log.steps, runs_it)) {
      return broken("model failure ignored", "run {} is ok, though {} fails: {}", run + 1,
                    describe(evidence.scenario.model, failure.node), failure.error.message);
    }
  }
  // A call that did not do its work must be followed by another for the same step. If the host CPU is not a fake, a
  // move to it leaves no call.
  if (log.is_hosted && evidence.traits.falls_back != Support::no) return std::nullopt;
  const LogEntry* failed = nullptr;
  for (const LogEntry& call : log.of_run(run)) {
    if (!log.step_of(call)) continue;
    if (failed != nullptr && log.step_of(call) != log.step_of(*failed)) break;
    failed = call.succeeded() ? nullptr : &call;
  }
  if (failed == nullptr) return std::nullopt;
  return broken("device failure ignored", "run {} is ok, though {} failed on \"{}\" and was not run again", run + 1,
                log.describe_step(log.step_of(*failed)), log.device(failed->device).name);
}

Judgement judge_refusal(const Evidence& evidence, std::size_t run, Status due, const std::string& why) {
  const std::optional<Error>& error = evidence.observation.runs[run].error;
  if (error && (error->status == due || !evidence.traits.exact_statuses)) return std::nullopt;
  if (due == Status::invalid_input && evidence.traits.checks_inputs != Support::yes) {
    if (error) return std::nullopt;
    const bool never_checks =
        evidence.traits.checks_inputs == Support::no ||
        (evidence.traits.has_cpu_gaps && !error_in(evidence.control(evidence.scenario.optimize), run));
    if (never_checks)
      return broken(beyond_target_rule, "run {}: {} does not check that its inputs fit the model", run + 1,
                    evidence.target.name());
  }
  return broken("missed " + std::string(name_of(due)), "run {} is {}, expected {}: {}", run + 1, describe(error),
                name_of(due), why);
}

Judgement judge_run(const Evidence& evidence, std::size_t run) {
  const Truth& truth = evidence.truths[run];
  const std::optional<Error>& error = evidence.observation.runs[run].error;
  if (truth.reference.misfit) return judge_refusal(evidence, run, Status::invalid_input, *truth.reference.misfit);
  if (truth.outside_bounds && !truth.goes_to_host && evidence.traits.bounds == BoundsCheck::by_runtime)
    return judge_refusal(evidence, run, Status::out_of_bounds, *truth.outside_bounds);
  if (auto finding = evidence.log ? failures_are_passed_on(*evidence.log, run, error) : std::nullopt) return finding;
  if (!error) return judge_success(evidence, run);
  if (Causes(evidence, run).explain(error->status)) return std::nullopt;
  return blame_failure(evidence, run, *error);
}

}  // namespace

Judgement expected_status(const Evidence& evidence) {
  Judgement first = judge_prepare(evidence);
  // A run that is beyond the target must not hide a later one that is not.
  for (std::size_t run = 0; run < evidence.truths.size() && (!first || first->rule == beyond_target_rule); ++run) {
    if (Judgement finding = judge_run(evidence, run)) first = std::move(finding);
  }
  return first;
}

}  // namespace fakenpu
