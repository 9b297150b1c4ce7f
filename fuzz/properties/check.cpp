#include "fuzz/properties/check.h"

#include <fmt/format.h>

#include "fuzz/properties/properties.h"

namespace fakenpu {
namespace {

struct Property {
  std::string_view name;
  Judgement (*judge)(const Evidence&);
  bool needs_records;
};

// Causes come before their consequences: a bad plan explains a failed run better than the reverse.
constexpr Property properties[] = {
    {"cpu-mode", cpu_mode, true},
    {"valid-plan", valid_plan, true},
    {"bounds", bounds_hold, true},
    {"driver-contract", driver_contract, true},
    {"same-results", same_results, false},
    {"expected-status", expected_status, false},
    {"no-needless-fallback", no_needless_fallback, true},
    {"offloaded", offloaded, true},
    {"bounded-work", bounded_work, true},
    {"no-leak", no_leak, true},
};

std::optional<Error> bad_input_in(const Evidence& evidence, const CheckOptions& options) {
  const Scenario& scenario = evidence.scenario;
  const bool limits_are_meant = !options.from_file || scenario.finding;
  const std::optional<Error>& error = evidence.observation.prepare_error;
  if (blames_the_scenario(evidence) && scenario.expect.status != error->status) {
    const bool is_own_limit =
        error->status == Status::limit_exceeded && scenario.options.max_tensor_bytes < limits::tensor_bytes;
    return is_own_limit && limits_are_meant ? std::nullopt : error;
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

Finding broken_formatted(std::string_view rule, fmt::string_view format, fmt::format_args arguments) {
  return {.message = fmt::vformat(format, arguments), .rule = std::string(rule)};
}

Verdict check(const Scenario& scenario, Target& target, const Operators& operators, const CheckOptions& options) {
  Observation observation =
      scenario.model_error ? Observation{.prepare_error = scenario.model_error} : target.observe(scenario);
  if (observation.skipped) return {.skipped = std::move(observation.skipped)};

  Verdict verdict{.grouping = std::move(observation.grouping)};
  const auto note = [&](std::string_view property, Judgement finding) {
    if (!finding || std::ranges::contains(verdict.findings, property, &Finding::property)) return;
    finding->property = property;
    verdict.findings.push_back(std::move(*finding));
  };
  for (const Finding& finding : observation.findings) note(finding.property, finding);

  const Evidence evidence(scenario, observation, operators);
  // What the target itself has found may be the cause of all else.
  const auto is_the_cause = [&](const Finding& own) { return observation.prepare_error || !own.known_fault.empty(); };
  if (std::ranges::none_of(verdict.findings, is_the_cause)) {
    for (const Property& property : properties) {
      if (evidence.records || !property.needs_records) note(property.name, property.judge(evidence));
    }
  }
  if (options.deterministic && verdict.findings.empty() && !blames_the_scenario(evidence)) {
    note("deterministic", deterministic(evidence, target));
    note("same-results", folded_model_agrees(evidence, operators));
  }
  for (Finding& finding : verdict.findings) {
    if (finding.known_fault.empty()) finding.known_fault = target.known_fault(scenario, finding);
  }

  if (verdict.findings.empty()) verdict.bad_input = bad_input_in(evidence, options);
  const bool is_known =
      std::ranges::any_of(verdict.findings, [](const Finding& found) { return !found.known_fault.empty(); });
  if (!verdict.bad_input && !is_known)
    verdict.findings.append_range(unmet_expectations(scenario, observation, options.outputs_only));
  verdict.coverage = coverage_of(evidence);
  return verdict;
}

}  // namespace fakenpu
