#pragma once

#include <fmt/base.h>

#include "fuzz/properties/check.h"
#include "fuzz/properties/evidence.h"

// One function per property; docs/properties.md says what each demands. Each gives the first breach that it sees,
// with the rule and the message, and `check` adds the property's name.
namespace fakenpu {

// For any target.
Judgement same_results(const Evidence& evidence);
Judgement expected_status(const Evidence& evidence);
Judgement deterministic(const Evidence& evidence, Target& target);

// Part of `same-results`: the program, saved as a model, computes what the original does.
Judgement folded_model_agrees(const Evidence& evidence, const Operators& operators);

// These need `Evidence::records`.
Judgement valid_plan(const Evidence& evidence);
Judgement offloaded(const Evidence& evidence);
Judgement no_needless_fallback(const Evidence& evidence);
Judgement cpu_mode(const Evidence& evidence);
Judgement bounds_hold(const Evidence& evidence);
Judgement driver_contract(const Evidence& evidence);
Judgement bounded_work(const Evidence& evidence);
Judgement no_leak(const Evidence& evidence);

// Prepare failed for a bad model, bad bounds or a limit, which is no fault of the target.
bool blames_the_scenario(const Evidence& evidence);

std::vector<Finding> unmet_expectations(const Scenario& scenario, const Observation& observation, bool outputs_only);

Coverage coverage_of(const Evidence& evidence);

[[gnu::cold]] Finding broken_formatted(std::string_view rule, fmt::string_view format, fmt::format_args arguments);

template <class... Arguments>
Finding broken(std::string_view rule, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return broken_formatted(rule, format.get(), fmt::make_format_args(arguments...));
}

// The KIND of a message that reads "KIND: details".
inline std::string_view kind_of(std::string_view message) { return message.substr(0, message.find(':')); }

}  // namespace fakenpu
