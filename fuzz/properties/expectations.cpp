#include <fmt/format.h>

#include "fuzz/properties/compare.h"
#include "fuzz/properties/properties.h"
#include "sim/base/enum_names.h"

// A rule here is the expectation's key and what happened instead, so that shrinking keeps the same miss.
namespace fakenpu {
namespace {

constexpr Tolerance written_values{.relative = 1e-5, .absolute = 1e-6};

class Misses {
 public:
  std::vector<Finding> findings;

  void check_prepare(const PrepareExpectation& expect, const Observation& observation) {
    check_message("message", "prepare", expect.message, observation.prepare_error);
    if (observation.prepare_error) return;
    for (const auto& [node, device] : expect.placement) check_placement(node, device, observation);
    for (const auto& [device, count] : expect.steps) {
      const auto actual = std::ranges::count(observation.steps, device, &PlacedStep::device);
      check_count("steps." + device, fmt::format("steps on \"{}\"", device), static_cast<int>(actual), count);
    }
    for (const std::string& node : expect.folded) {
      if (!std::ranges::contains(observation.folded, node)) add(broken("folded." + node, "\"{}\" is not folded", node));
    }
  }

  // Returns whether it is met. Whoever expects a plan or outputs, and names no status, expects `ok`.
  bool check_status(std::string_view key, std::string_view what, std::optional<Status> expected, bool implies_ok,
                    const std::optional<Error>& error) {
    const Status actual = status_of(error);
    if (expected.value_or(implies_ok ? Status::ok : actual) == actual) return true;
    add(broken(fmt::format("{}:{}", key, name_of(actual)), "{} is {}, expected {}", what, describe(error),
               name_of(expected.value_or(Status::ok))));
    return false;
  }

  void check_message(std::string_view key, std::string_view what, const std::vector<std::string>& words,
                     const std::optional<Error>& error) {
    for (const std::string& word : words) {
      if (error && error->message.contains(word)) continue;
      add(broken(fmt::format("{}:{}", key, name_of(status_of(error))), "{} is {}, expected \"{}\" in the message", what,
                 describe(error), word));
    }
  }

  void check_count(std::string_view key, std::string_view what, int actual, int expected) {
    if (actual == expected) return;
    add(broken(fmt::format("{}:{}", key, actual > expected ? "more" : fmt::to_string(actual)), "{}: {}, expected {}",
               what, actual, expected));
  }

  void check_output(const Model& model, const std::string& run, const ExpectedOutput& expected,
                    const RunResult& result) {
    const auto rule = [&](const char* miss) { return fmt::format("runs.outputs.{}:{}", expected.name, miss); };
    const std::vector<ValueId>& outputs = model.main().outputs;
    const auto is_it = [&](ValueId output) { return model.values[output].name == expected.name; };
    const std::size_t position = std::ranges::find_if(outputs, is_it) - outputs.begin();
    if (position >= result.outputs.size() || !result.outputs[position]) {
      return add(
          broken(rule("missing"), "{} gives no output \"{}\": it is {}", run, expected.name, describe(result.error)));
    }
    const Tensor& actual = result.outputs[position];
    if (actual.shape() != expected.shape) {
      return add(broken(rule("shape"), "{}: output \"{}\" has shape {}, expected {}", run, expected.name,
                        to_string(actual.shape()), to_string(expected.shape)));
    }
    if (!expected.values) return;
    if (const auto difference = first_difference(actual, expected.values, written_values)) {
      add(broken(rule("values"), "{}: output \"{}\": {}", run, expected.name, *difference));
    }
  }

 private:
  void add(Finding finding) {
    finding.property = "expect";
    findings.push_back(std::move(finding));
  }

  // The copies of a shared DequantizeLinear have one name, so any of them may meet the expectation.
  void check_placement(const std::string& node, const std::string& device, const Observation& observation) {
    const std::string* actual = nullptr;
    for (const PlacedStep& step : observation.steps) {
      if (!std::ranges::contains(step.nodes, node)) continue;
      if (step.device == device) return;
      actual = &step.device;
    }
    if (actual != nullptr)
      return add(broken(fmt::format("placement.{}:{}", node, *actual), "\"{}\" is on \"{}\", expected \"{}\"", node,
                        *actual, device));
    add(broken(fmt::format("placement.{}:none", node), "\"{}\" is {}, expected on \"{}\"", node,
               std::ranges::contains(observation.folded, node) ? "folded" : "in no step", device));
  }
};

}  // namespace

std::vector<Finding> unmet_expectations(const Scenario& scenario, const Observation& observation, bool outputs_only) {
  const PrepareExpectation& expect = scenario.expect;
  Misses misses;
  if (outputs_only) {
    // Whether another target may fail here is for `expected-status` to say.
    for (std::size_t i = 0; i < observation.runs.size(); ++i) {
      if (observation.runs[i].error) continue;
      for (const ExpectedOutput& output : scenario.runs[i].expect.outputs) {
        misses.check_output(scenario.model, fmt::format("run {}", i + 1), output, observation.runs[i]);
      }
    }
    return misses.findings;
  }

  const bool expects_a_session =
      !expect.placement.empty() || !expect.steps.empty() || !expect.folded.empty() ||
      std::ranges::any_of(scenario.runs, [](const Run& run) { return run.expect != RunExpectation(); });
  if (misses.check_status("status", "prepare", expect.status, expects_a_session, observation.prepare_error))
    misses.check_prepare(expect, observation);

  for (std::size_t i = 0; i < observation.runs.size(); ++i) {
    const RunExpectation& due = scenario.runs[i].expect;
    if (due == RunExpectation()) continue;
    const RunResult& result = observation.runs[i];
    const std::string run = fmt::format("run {}", i + 1);
    if (!misses.check_status("runs.status", run, due.status, due.message.empty(), result.error)) continue;
    misses.check_message("runs.message", run, due.message, result.error);
    if (due.fallbacks) misses.check_count("runs.fallbacks", "fallbacks in " + run, result.fallbacks, *due.fallbacks);
    for (const ExpectedOutput& output : due.outputs) misses.check_output(scenario.model, run, output, result);
  }
  return misses.findings;
}

}  // namespace fakenpu
