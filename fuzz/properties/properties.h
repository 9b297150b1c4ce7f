#pragma once

#include <fmt/format.h>

#include "fuzz/properties/check.h"
#include "fuzz/properties/evidence.h"

// docs/properties.md says what each property demands. Each function gives the first breach that it sees, with the
// rule and the message, and `check` adds the property's name.
namespace fakenpu {

// Comes first: the others rely on it.
Judgement valid_observation(const Scenario& scenario, const Observation& observation);

// For a model straight from the generator, which works out sizes by itself. A kernel and its shape rule may share a
// slip.
Judgement results_are_as_declared(const Evidence& evidence);

// For any target.
Judgement plan_is_accepted(const Evidence& evidence);
Judgement same_results(const Evidence& evidence);
Judgement expected_status(const Evidence& evidence);
Judgement deterministic(const Evidence& evidence);

// For a target that reports its steps.
Judgement steps_are_valid(const Evidence& evidence);
Judgement steps_avoid_unusable_devices(const Evidence& evidence);

// These read the log.
Judgement calls_avoid_unusable_devices(const Evidence& evidence);
Judgement step_rules_hold(const Evidence& evidence);
Judgement groups_are_taken(const Evidence& evidence);
Judgement bounds_guard_devices(const Evidence& evidence);
Judgement driver_contract(const Evidence& evidence);
Judgement bad_replies_are_refused(const Evidence& evidence);
Judgement faults_strike_once(const Evidence& evidence);
Judgement no_needless_fallback(const Evidence& evidence);
Judgement bounded_work(const Evidence& evidence);
Judgement reload_compiles_nothing(const Evidence& evidence);
Judgement no_leak(const Evidence& evidence);

// These need the insides of our own planner too.
namespace planner {
Judgement valid_plan(const Evidence& evidence);
Judgement offloaded(const Evidence& evidence);
Judgement withdrawals_have_causes(const Evidence& evidence);
Judgement facts_hold(const Evidence& evidence);
Judgement trace_matches_log(const Evidence& evidence);
Judgement frees_temporaries(const Evidence& evidence);
Judgement folded_model_agrees(const Evidence& evidence);

// These judge how good its work is, where a worse plan would give the same results.
Judgement ranges_are_tight(const Evidence& evidence);
Judgement folds_as_due(const Evidence& evidence);
Judgement heuristics_keep_promises(const Evidence& evidence);
Judgement retries_are_needed(const Evidence& evidence);
Judgement searches_keep_promises(const Evidence& evidence);
Judgement errors_name_their_causes(const Evidence& evidence);

// These ask its parts again, about variations of the case that the generator would not draw.
Judgement rules_hold_for_variants(const Evidence& evidence);
Judgement rules_hold_for_foreign_kernels(const Evidence& evidence);
Judgement slips_are_caught(const Evidence& evidence);
Judgement spoilt_cases_are_refused(const Evidence& evidence);

// Whether the reference computed this node of the planner's model in a run inside the bounds, so that it is valid.
bool has_run(const Evidence& evidence, const Node& node);
}  // namespace planner

// The rule of a finding that is none: the case lies in a gap of the target's CPU or of ONNX, and its message is a
// reason to skip.
inline constexpr std::string_view beyond_target_rule = "beyond the target";

Coverage coverage_of(const Evidence& evidence);

// All but the properties that were not judged.
CheckedWork work_checked(const Evidence& evidence);

[[gnu::cold]] Finding broken_formatted(std::string_view rule, fmt::string_view format, fmt::format_args arguments);

template <class... Arguments>
Finding broken(std::string_view rule, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return broken_formatted(rule, format.get(), fmt::make_format_args(arguments...));
}

// The KIND of a message that reads "KIND: details".
inline std::string_view kind_of(std::string_view message) { return message.substr(0, message.find(':')); }

}  // namespace fakenpu
