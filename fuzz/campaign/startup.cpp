#include "fuzz/campaign/startup.h"

#include <fmt/format.h>

#include "fuzz/campaign/guarded.h"
#include "fuzz/campaign/limits.h"
#include "scenarios/format/seeded.h"

namespace fakenpu {

Scenario one_node_scenario(const Scenario& like) {
  Scenario scenario{.target = like.target, .heuristic = like.heuristic};
  Model& model = scenario.model;
  model.opsets = {{"", 21}};
  const ValueId x = model.values.add({.name = "x", .dtype = DType::float32, .dims = std::vector{DeclaredDim{1}}});
  const ValueId y = model.values.add({.name = "y", .dtype = DType::float32, .dims = std::vector{DeclaredDim{1}}});
  model.main() = {.name = "g",
                  .inputs = {x},
                  .outputs = {y},
                  .nodes = {model.nodes.add({.op = "Relu", .inputs = {x}, .outputs = {y}})}};
  scenario.devices.push_back({.all_ops = true});
  scenario.devices[0].name = "npu";
  scenario.runs.push_back({.inputs = {{"x", seeded_tensor(DType::float32, {1}, 1), 1}}});
  return scenario;
}

bool Startup::gets_extra_time() const {
  return phase_ == Phase::not_started && (mode_ == StartMode::warm_up || mode_ == StartMode::extra_time);
}

// An external heuristic starts again after a failure.
void Startup::note(const Verdict& verdict) {
  const CheckedWork& work = verdict.checked;
  const bool is_started = has_started() || work.offloaded || (work.compared && !work.shows_offload);
  phase_ = is_started && verdict.findings.empty() ? Phase::started : Phase::not_started;
}

Verdict Startup::check(const Scenario& scenario, Target& target, const CheckOptions& options, const Harness& harness,
                       process::Link& link) {
  process::Limits limits = limits_for(scenario, harness.workers);
  const double extra_seconds = harness.workers.start_seconds;
  if (!has_started() && (mode_ == StartMode::warm_up || mode_ == StartMode::warm_up_only)) {
    phase_ = Phase::warming_up;
    note(check_guarded(one_node_scenario(scenario), target, {.deterministic = false}, harness.operators,
                       {.seconds = limits.seconds + extra_seconds, .bytes = limits.bytes}, link));
  }
  if (gets_extra_time()) limits.seconds += extra_seconds;
  Verdict verdict = check_guarded(scenario, target, options, harness.operators, limits, link);
  note(verdict);
  return verdict;
}

std::optional<Finding> Startup::finding_for(process::Failure failure, const WorkerOptions& options) {
  const bool is_timeout = failure.ending == process::Ending::timeout;
  if (is_timeout && phase_ == Phase::not_started && mode_ == StartMode::assume_quick) {
    mode_ = StartMode::warm_up;
    return std::nullopt;
  }
  const bool is_warm_up = phase_ == Phase::warming_up;
  if (is_warm_up && !is_timeout) {
    mode_ = mode_ == StartMode::warm_up ? StartMode::extra_time : StartMode::strict;
    return std::nullopt;
  }
  const bool had_extra_time = (is_warm_up || gets_extra_time()) && failure.limits.seconds > options.start_seconds;
  if (had_extra_time) failure.limits.seconds -= options.start_seconds;
  Finding finding = finding_of(failure);
  if (is_timeout && had_extra_time) {
    finding.message.insert(hang(failure.limits.seconds).message.size(),
                           fmt::format(" and {:g} s to start (--start-timeout)", options.start_seconds));
  }
  if (is_warm_up) {
    mode_ = StartMode::strict;
    finding.rule = start_rule;
  }
  return finding;
}

}  // namespace fakenpu
