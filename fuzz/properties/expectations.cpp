#include "fuzz/properties/expectations.h"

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

  // Returns whether it is met.
  bool check_status(std::string_view key, std::string_view what, std::optional<Status> expected, bool implies_ok,
                    const std::optional<Error>& error) {
    const Status actual = status_of(error);
    if (expected.value_or(implies_ok ? Status::ok : actual) == actual) return true;
    add(broken(fmt::format("{}:{}", key, name_of(actual)), "{} is {}, expected {}{}", what, describe(error),
               name_of(expected.value_or(Status::ok)),
               expected ? "" : fmt::format("; if that is meant, write `expect: {{status: {}}}`", name_of(actual))));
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

  void check_output(const Evidence& evidence, std::size_t index, const ExpectedOutput& expected) {
    const Model& model = evidence.scenario.model;
    const RunResult& result = evidence.observation.runs[index];
    const std::string run = fmt::format("run {}", index + 1);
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
    // Half precision cannot meet the written digits. If the reference does, `same-results` judges the rest.
    const Tensor& reference = evidence.truths[index].reference.values[outputs[position]];
    const std::optional<Tolerance>& given = evidence.observation.tolerance;
    if (!given && evidence.traits.rounding == Rounding::float16 && is_float(actual.dtype()) &&
        reference.shape() == expected.shape && reference &&
        !first_difference(reference, expected.values, written_values))
      return;
    const Tolerance allowed{written_values.relative + given.value_or(Tolerance()).relative,
                            written_values.absolute + given.value_or(Tolerance()).absolute};
    if (const auto difference = first_difference(actual, expected.values, allowed)) {
      add(broken(rule("values"), "{}: output \"{}\": {}", run, expected.name, *difference));
    }
  }

  void add(Finding finding) {
    finding.property = "expect";
    findings.push_back(std::move(finding));
  }

 private:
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

bool is_failure(std::optional<Status> status) { return status.value_or(Status::ok) != Status::ok; }

bool expects_a_session(const Scenario& scenario) {
  const PrepareExpectation& expect = scenario.expect;
  return !expect.placement.empty() || !expect.steps.empty() || !expect.folded.empty() ||
         std::ranges::any_of(scenario.runs, [](const Run& run) { return run.expect != RunExpectation(); });
}

// Plans, fallbacks and failures depend on the devices and the runtime that the file was written for.
std::vector<std::string> keys_of_own_setup(const Scenario& scenario) {
  std::vector<std::string> keys;
  const auto add = [&](const char* key, bool is_there) {
    if (is_there && !std::ranges::contains(keys, key)) keys.emplace_back(key);
  };
  add("status", is_failure(scenario.expect.status));
  add("message", !scenario.expect.message.empty());
  add("placement", !scenario.expect.placement.empty());
  add("steps", !scenario.expect.steps.empty());
  add("folded", !scenario.expect.folded.empty());
  for (const Run& run : scenario.runs) {
    add("runs.status", is_failure(run.expect.status));
    add("runs.message", !run.expect.message.empty());
    add("runs.fallbacks", run.expect.fallbacks.has_value());
  }
  return keys;
}

// The trait with which our own runtime would have avoided this failure, if the target lacks it.
std::optional<std::string_view> lack_behind(const Evidence& evidence, Status status) {
  const Scenario& scenario = evidence.scenario;
  if (status == Status::unsupported && evidence.traits.steers_on_cpu && !scenario.options.host_cpu &&
      scenario.model.graphs.size() > 1)
    return "needs its CPU for If and Loop";
  const bool device_failed =
      evidence.log && std::ranges::any_of(evidence.log->entries, [&](const LogEntry& entry) {
        return entry.kind == EntryKind::failure && entry.status == status && status != Status::invalid_input;
      });
  if (device_failed && scenario.options.fallback && evidence.traits.falls_back == Support::no) return "has no fallback";
  return std::nullopt;
}

bool expects_offload(const PrepareExpectation& expect) {
  return std::ranges::any_of(
             expect.placement,
             [](const auto& placed) { return placed.second != host_name && placed.second != "control"; }) ||
         std::ranges::any_of(expect.steps,
                             [](const auto& steps) { return steps.first != host_name && steps.second > 0; });
}

}  // namespace

std::optional<Error> unreachable_expectation(const Scenario& scenario) {
  if (is_failure(scenario.expect.status) && expects_a_session(scenario)) {
    return Error{
        Status::invalid_input,
        fmt::format(
            "prepare is expected to end with {}, so what is expected of its plan or of a run can never be checked",
            name_of(*scenario.expect.status))};
  }
  for (std::size_t i = 0; i < scenario.runs.size(); ++i) {
    const RunExpectation& due = scenario.runs[i].expect;
    // After `output_too_small` the shapes are still there to see.
    const auto is_lost = [&](const ExpectedOutput& output) {
      return output.values || due.status != Status::output_too_small;
    };
    if (!is_failure(due.status) || std::ranges::none_of(due.outputs, is_lost)) continue;
    return Error{Status::invalid_input,
                 fmt::format("run {} is expected to end with {}, so its outputs can never be checked", i + 1,
                             name_of(*due.status))};
  }
  return std::nullopt;
}

void judge_expectations(const Evidence& evidence, const CheckOptions& options, Verdict& verdict) {
  const Scenario& scenario = evidence.scenario;
  const Observation& observation = evidence.observation;
  const bool has_own_devices = evidence.traits.fake_devices == Support::no;
  const bool is_own_setup = !options.outputs_only && !has_own_devices;
  const bool must_succeed =
      options.from_file && (!is_saved_finding(scenario) || scenario.finding->property == "expect");
  if (!is_own_setup) verdict.unchecked = keys_of_own_setup(scenario);

  Misses misses;
  const auto status_is_met = [&](std::string_view key, const std::string& what, std::optional<Status> expected,
                                 bool implies_ok, bool has_outputs, const std::optional<Error>& error) {
    if (!is_own_setup && is_failure(expected)) return !error || error->status == expected;
    const bool is_missed = error && (expected ? !is_failure(expected) : implies_ok);
    if (const auto lack =
            is_missed && (has_outputs || !is_own_setup) ? lack_behind(evidence, error->status) : std::nullopt) {
      verdict.skipped =
          fmt::format("{} must succeed, but {} {}: {}", what, evidence.target.name(), *lack, error->message);
      return false;
    }
    return misses.check_status(key, what, expected, implies_ok, error);
  };

  const PrepareExpectation& expect = scenario.expect;
  const bool expects_outputs =
      std::ranges::any_of(scenario.runs, [](const Run& run) { return !run.expect.outputs.empty(); });
  if (status_is_met("status", "prepare", expect.status,
                    expects_a_session(scenario) || (must_succeed && expect.message.empty()), expects_outputs,
                    observation.prepare_error) &&
      is_own_setup)
    misses.check_prepare(expect, observation);

  for (std::size_t i = 0; i < observation.runs.size() && !is_failure(expect.status); ++i) {
    const RunExpectation& due = scenario.runs[i].expect;
    if (due == RunExpectation() && !must_succeed) continue;
    const RunResult& result = observation.runs[i];
    const std::string run = fmt::format("run {}", i + 1);
    if (!status_is_met("runs.status", run, due.status, due.message.empty(), !due.outputs.empty(), result.error))
      continue;
    if (is_own_setup) misses.check_message("runs.message", run, due.message, result.error);
    if (is_own_setup && due.fallbacks)
      misses.check_count("runs.fallbacks", "fallbacks in " + run, result.fallbacks, *due.fallbacks);
    for (const ExpectedOutput& output : due.outputs) misses.check_output(evidence, i, output);
  }

  // A user's device stands in for the file's. If it takes nothing, the file has not tested it.
  const auto is_on_device = [](const PlacedStep& step) { return step.device != host_name; };
  if (has_own_devices && options.from_file && !observation.prepare_error &&
      std::ranges::none_of(observation.steps, is_on_device)) {
    if (!options.outputs_only && expects_offload(expect)) {
      misses.add(broken("placement:none", "the file expects work on a device, but the provider took no node"));
    } else if (!verdict.skipped && !evidence.experiment) {  // `blame` says what devices must run in an experiment
      verdict.skipped = "the provider took no node, so it was not tested";
    }
  }
  const auto has_outputs = [](const RunResult& result) { return !result.error; };
  const auto names_outputs = [](const Run& run) { return !run.expect.outputs.empty(); };
  if (has_own_devices && options.from_file && !verdict.skipped && !evidence.experiment &&
      std::ranges::any_of(observation.runs, has_outputs) && !std::ranges::contains(evidence.compared_outputs, true) &&
      std::ranges::none_of(evidence.scenario.runs, names_outputs)) {
    verdict.skipped = "no output could be compared, so the provider's results were not tested";
  }
  // Nor has it tested a runtime that was handed claims, if its placement is not checked and no device got a node.
  if (!observation.refused_by.empty() && options.from_file && options.outputs_only && expects_offload(expect) &&
      !observation.steps.empty() && std::ranges::none_of(observation.steps, is_on_device) && !verdict.skipped) {
    verdict.skipped = fmt::format("the file expects work on a device, but {} gave it none", evidence.target.name());
  }
  verdict.findings.append_range(misses.findings);
}

}  // namespace fakenpu
