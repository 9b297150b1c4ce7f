#include "fuzz/campaign/model_trial.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/campaign/input_search.h"
#include "fuzz/campaign/isolated.h"
#include "fuzz/campaign/limits.h"
#include "fuzz/campaign/messages.h"
#include "fuzz/targets/native.h"
#include "scenarios/format/seeded.h"
#include "sim/base/enum_names.h"
#include "sim/base/fail.h"

namespace fakenpu {
namespace {

// The status that the one run of the scenario ends with. An error if it crashes, or is past a limit on sizes.
Result<Status> try_run(const Scenario& scenario, std::size_t number, IsolatedChecker& checker) {
  FAKENPU_LET(checked, checker.check(scenario, {.deterministic = false, .from_file = true}));
  const Verdict& verdict = checked.verdict;
  if (std::ranges::contains(verdict.findings, memory_rule, &Finding::rule)) {
    return fail(Status::limit_exceeded, "run {} is past the memory limit on the host CPU alone (see --case-memory)",
                number);
  }
  // No device is to blame, and every case would report it. Some kernels do not check the indices that they are given.
  const auto crashed = std::ranges::find(verdict.findings, crash_property, &Finding::property);
  if (crashed != verdict.findings.end()) {
    return fail(Status::invalid_input,
                "run {} crashes on the host CPU alone: {}\n  If an input needs certain values, give --model a scenario "
                "that spells them out",
                number, crashed->message);
  }
  if (verdict.bad_input && verdict.bad_input->status == Status::limit_exceeded) {
    constexpr std::string_view alone = "run 1: ";
    std::string_view cause = verdict.bad_input->message;
    if (cause.starts_with(alone)) cause.remove_prefix(alone.size());
    return fail(Status::limit_exceeded, "run {}: {}", number, cause);
  }
  return verdict.statuses.empty() ? Status::ok : verdict.statuses.back();
}

// Nothing if the model crashes or is past a limit, which trying its runs then reports.
std::optional<InputSearch> search_in_worker(const Scenario& given, const Operators& operators,
                                            const WorkerOptions& workers, std::size_t cache_bytes) {
  process::Limits limits = limits_for(given, without_time_limit(workers));
  limits.free_seconds *= input_search_runs_max;
  const auto search = [&]() -> Result<std::string> { return encode(search_inputs(given, operators, cache_bytes)); };
  const Result<std::string> reply = call_in_worker(search, limits, never);
  return reply ? std::optional(decode<InputSearch>(*reply)) : std::nullopt;
}

}  // namespace

std::size_t result_cache_bytes(const WorkerOptions& workers) {
  return std::min<std::size_t>(limits_for(0, 0, workers).bytes / 8, std::size_t{1} << 30);
}

Result<ModelTrial> try_model(const Scenario& given, const Operators& operators, const WorkerOptions& workers,
                             std::size_t cache_bytes) {
  if (given.model_error) return std::unexpected(*given.model_error);
  // Our own runtime, so that a fault of the user's stays a finding.
  const auto make_target = [&](TargetKind) -> Result<std::unique_ptr<Target>> { return make_native_target(operators); };
  IsolatedChecker checker({make_target, operators, workers});
  Scenario plain{.model = given.model, .options = {.bounds = given.options.bounds}, .finding = given.finding};
  FAKENPU_LET(prepared, checker.check(plain, {.deterministic = false}));
  if (prepared.verdict.bad_input) return std::unexpected(*prepared.verdict.bad_input);

  std::vector<Run> runs = given.runs;
  if (runs.empty()) {
    FAKENPU_LET(seeded, seeded_run(given.model, given.options.bounds));
    runs.push_back(std::move(seeded));
  }
  plain.options.max_tensor_bytes = given.options.max_tensor_bytes;
  plain.options.max_loop_iterations = given.options.max_loop_iterations;
  plain.options.out_of_bounds = given.options.out_of_bounds;
  plain.expect.status = given.expect.status;
  std::optional<InputSearch> found = search_in_worker(given, operators, workers, cache_bytes);
  ModelTrial trial;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::optional<Status> expected = runs[i].expect.status;
    plain.runs = {{.inputs = found ? found->examples[i] : runs[i].inputs, .expect = {.status = expected}}};
    FAKENPU_LET(status, try_run(plain, i + 1, checker));
    const std::string obstacle = found && !found->obstacles[i].empty() ? ": " + found->obstacles[i] : "";
    if (status != Status::ok && status != expected) {
      trial.obstacles.push_back(
          fmt::format("on the host CPU alone, run {} ends with {}{}", i + 1, name_of(status), obstacle));
      trial.warnings.push_back("some results may never be compared: " + trial.obstacles.back());
    } else if (found && !found->doubts[i].empty()) {
      trial.obstacles.push_back(fmt::format("in run {}, {}", i + 1, found->doubts[i]));
    }
  }
  if (!found) return trial;
  if (!found->sizes_that_stay.empty()) {
    trial.warnings.push_back(fmt::format("no other size was found on which the model runs, so in every case {}",
                                         fmt::join(found->sizes_that_stay, ", and ")));
  }
  for (const auto& [input, rule] : found->rules.values) {
    trial.notes.push_back(fmt::format("\"{}\" gets only {}, since other values give a failure, NaN or an empty output",
                                      input, name_of(rule)));
  }
  trial.rules = std::make_shared<generation::InputRules>(std::move(found->rules));
  return trial;
}

}  // namespace fakenpu
