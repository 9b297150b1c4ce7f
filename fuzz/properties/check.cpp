#include "fuzz/properties/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "fuzz/known_faults/blame.h"
#include "fuzz/properties/expectations.h"
#include "fuzz/properties/names.h"
#include "fuzz/properties/properties.h"
#include "fuzz/properties/untested.h"
#include "fuzz/targets/unheeded.h"

namespace fakenpu {
namespace {

// What a check reads, beyond statuses and outputs.
enum class Needs : std::uint8_t {
  nothing,
  steps,
  steps_and_cpu_switches,
  log,
  planner,
  // It judges how good our own planner is, which is no fault of a user's scenario or network.
  planner_and_small_case,
  // Likewise, and it takes longer than the case itself.
  planner_and_time,
};

constexpr std::size_t small_case_nodes_max = 48;

struct Property {
  std::string_view name;
  Needs needs;
  Judgement (*judge)(const Evidence&);
  bool is_minor = false;  // it checks so little that the property does not count as judged by it alone
};

// A property can have several checks. Causes come before their consequences: a bad plan explains a failed run better
// than the reverse. The checks of one property stand together.
constexpr Property properties[] = {
    {"cpu-mode", Needs::log, calls_avoid_unusable_devices},
    {"cpu-mode", Needs::steps_and_cpu_switches, steps_avoid_unusable_devices},
    {"valid-plan", Needs::nothing, plan_is_accepted, /*is_minor=*/true},
    {"valid-plan", Needs::planner, planner::valid_plan},
    {"valid-plan", Needs::steps, steps_are_valid},
    {"valid-plan", Needs::log, step_rules_hold, /*is_minor=*/true},
    {"valid-plan", Needs::planner_and_time, planner::slips_are_caught},
    {"bounds", Needs::planner, planner::facts_hold},
    {"bounds", Needs::planner_and_small_case, planner::ranges_are_tight},
    {"bounds", Needs::planner_and_small_case, planner::rules_hold_for_foreign_kernels},
    {"bounds", Needs::planner_and_time, planner::rules_hold_for_variants},
    {"bounds", Needs::log, bounds_guard_devices},
    {"driver-contract", Needs::log, driver_contract},
    {"driver-contract", Needs::planner, planner::trace_matches_log},
    {"driver-contract", Needs::log, faults_strike_once},
    {"same-results", Needs::nothing, same_results},
    {"expected-status", Needs::nothing, expected_status},
    {"expected-status", Needs::log, bad_replies_are_refused},
    {"expected-status", Needs::planner_and_small_case, planner::errors_name_their_causes},
    {"expected-status", Needs::planner_and_time, planner::spoilt_cases_are_refused},
    {"no-needless-fallback", Needs::log, no_needless_fallback},
    {"offloaded", Needs::log, groups_are_taken},
    {"offloaded", Needs::planner, planner::offloaded},
    {"offloaded", Needs::planner, planner::withdrawals_have_causes},
    {"offloaded", Needs::planner_and_small_case, planner::folds_as_due},
    {"offloaded", Needs::planner_and_small_case, planner::heuristics_keep_promises},
    {"offloaded", Needs::planner_and_time, planner::searches_keep_promises},
    {"bounded-work", Needs::log, bounded_work},
    {"bounded-work", Needs::planner_and_small_case, planner::retries_are_needed},
    {"bounded-work", Needs::log, reload_compiles_nothing},
    {"no-leak", Needs::log, no_leak},
    {"no-leak", Needs::planner, planner::frees_temporaries},
};

bool is_generated(const Scenario& scenario, const CheckOptions& options) {
  return !options.from_file || is_saved_finding(scenario);
}

bool is_met(Needs needs, const Evidence& evidence, const CheckOptions& options) {
  if (needs == Needs::planner_and_time)
    return options.deterministic && is_met(Needs::planner_and_small_case, evidence, options);
  if (needs == Needs::planner_and_small_case) {
    return evidence.planning != nullptr && is_generated(evidence.scenario, options) &&
           evidence.scenario.model.nodes.size() <= small_case_nodes_max;
  }
  if (needs == Needs::steps) return !evidence.observation.steps.empty();
  if (needs == Needs::steps_and_cpu_switches)
    return is_met(Needs::steps, evidence, options) && evidence.traits.cpu_switches == Support::yes;
  if (needs == Needs::log) return evidence.log.has_value();
  return needs == Needs::nothing || evidence.planning != nullptr;
}

std::vector<std::string> unjudged_properties(const Evidence& evidence, const CheckOptions& options, bool compared,
                                             bool prepared_again) {
  std::vector<std::string> names;
  const auto is_same = [](const Property& a, const Property& b) { return a.name == b.name; };
  const auto judges = [&](const Property& check) { return !check.is_minor && is_met(check.needs, evidence, options); };
  for (const auto& checks : properties | std::views::chunk_by(is_same)) {
    if (std::ranges::none_of(checks, judges)) names.emplace_back(checks.front().name);
  }
  // These two depend on how far their checks got.
  if (!compared) names.emplace_back("same-results");
  const bool shows_plan = is_met(Needs::planner, evidence, options) || is_met(Needs::steps, evidence, options);
  if (!prepared_again || !shows_plan) names.emplace_back("deterministic");
  return names;
}

std::optional<Error> bad_input_in(const Evidence& evidence, const CheckOptions& options) {
  const Scenario& scenario = evidence.scenario;
  const bool limits_are_meant = is_generated(scenario, options);
  if (const std::optional<Error>& error = evidence.bad_scenario) {
    const bool is_expected =
        scenario.expect.status == error->status || scenario.expect.status == evidence.observation.prepare_error->status;
    // The scenario's limit applies when constants are computed, which is after planning.
    const bool is_own_limit = error->status == Status::limit_exceeded &&
                              scenario.options.max_tensor_bytes < limits::tensor_bytes &&
                              (evidence.planning == nullptr || !evidence.planning->error);
    return is_expected || (is_own_limit && limits_are_meant) ? std::nullopt : error;
  }
  for (std::size_t run = 0; run < evidence.truths.size() && !limits_are_meant; ++run) {
    const std::optional<Error>& failure = evidence.observation.runs[run].error;
    if (!failure || scenario.runs[run].expect.status == failure->status) continue;
    const auto is_same = [&](const Reference::Failure& own) { return own.error.status == failure->status; };
    const bool model_fails_so = std::ranges::any_of(evidence.truths[run].reference.failures, is_same);
    const bool is_endless_or_unknown = failure->status == Status::timeout || failure->status == Status::unsupported;
    if (failure->status == Status::limit_exceeded || (is_endless_or_unknown && model_fails_so)) {
      return Error{failure->status, fmt::format("run {}: {}", run + 1, failure->message)};
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> property_names() {
  std::set<std::string> names{"deterministic"};
  for (const Property& property : properties) names.emplace(property.name);
  return {names.begin(), names.end()};
}

Finding broken_formatted(std::string_view rule, fmt::string_view format, fmt::format_args arguments) {
  return {.message = fmt::vformat(format, arguments), .rule = std::string(rule)};
}

Verdict judge(const Scenario& scenario, Target& target, const Operators& operators, const CheckOptions& options,
              const std::optional<Experiment>& experiment) {
  if (auto error = options.from_file ? unreachable_expectation(scenario) : std::nullopt)
    return {.bad_input = std::move(error)};
  Observation observation = observe(target, scenario, experiment);
  if (observation.skipped) return {.skipped = std::move(observation.skipped)};

  Verdict verdict{.grouping = std::move(observation.grouping), .statuses = {status_of(observation.prepare_error)}};
  for (const RunResult& run : observation.runs) verdict.statuses.push_back(status_of(run.error));
  const auto note = [&](std::string_view property, Judgement finding) {
    if (!finding) return;
    if (finding->property.empty()) finding->property = property;
    if (finding->rule == beyond_target_rule) {
      verdict.skipped = std::move(finding->message);
    } else if (!std::ranges::contains(verdict.findings, finding->property, &Finding::property)) {
      verdict.findings.push_back(std::move(*finding));
    }
  };
  for (const Finding& finding : observation.findings) note(finding.property, finding);
  // What the target itself has found explains why it could not prepare.
  if (observation.prepare_error && !verdict.findings.empty()) return verdict;
  if (Judgement invalid = valid_observation(scenario, observation)) {
    if (verdict.findings.empty()) note("valid-observation", std::move(invalid));
    return verdict;
  }

  const Evidence evidence(scenario, observation, target, operators, experiment);
  for (const Property& property : properties) {
    if (is_met(property.needs, evidence, options)) note(property.name, property.judge(evidence));
  }
  if (options.generated_model && evidence.planning != nullptr && verdict.findings.empty())
    note(generator_property, results_are_as_declared(evidence));
  const bool prepares_again = options.deterministic && verdict.findings.empty() && !evidence.bad_scenario;
  if (prepares_again) note("deterministic", deterministic(evidence));
  if (prepares_again && evidence.planning != nullptr) note("same-results", planner::folded_model_agrees(evidence));

  if (verdict.findings.empty()) verdict.bad_input = bad_input_in(evidence, options);
  if (!verdict.bad_input && !verdict.skipped) judge_expectations(evidence, options, verdict);
  if (!verdict.findings.empty()) verdict.skipped.reset();
  if (options.from_file || options.given_devices) verdict.unfired_faults = unfired_faults(evidence);
  if (options.from_file) {
    verdict.unchecked.append_range(unheeded_keys(target.traits(), scenario.devices));
    if (scenario.optimize && !target.traits().optimises) verdict.unchecked.emplace_back("options.optimize");
    if (verdict.passed()) verdict.untested = why_untested(evidence, options);
  }
  verdict.coverage = coverage_of(evidence);
  verdict.checked = work_checked(evidence);
  if (options.users_model) verdict.checked.reach = reach_of_values(evidence);
  verdict.checked.corrupted = options.given_devices && has_corruption_to_show(evidence);
  verdict.checked.unjudged = unjudged_properties(evidence, options, verdict.checked.compared, prepares_again);
  return verdict;
}

Verdict check(const Scenario& scenario, Target& target, const Operators& operators, const CheckOptions& options) {
  Verdict verdict = judge(scenario, target, operators, options);
  for (Finding& finding : verdict.findings) {
    if (finding.known_fault.empty()) finding.known_fault = target.known_fault(scenario, finding);
  }
  // A target that names its known faults itself cannot show which expectations they made the case miss.
  if (std::ranges::any_of(verdict.findings, [](const Finding& found) { return !found.known_fault.empty(); }))
    std::erase_if(verdict.findings, [](const Finding& found) { return found.property == "expect"; });
  return blame(std::move(verdict), scenario, fault_list_of(target), operators,
               [&](const Scenario& variant, const Experiment& experiment) {
                 return judge(variant, target, operators, options, experiment);
               });
}

}  // namespace fakenpu
