#include "analysis/explain/guarded.h"

#include <algorithm>
#include <stdexcept>

#include "analysis/explain/reports.h"
#include "analysis/rewrite/sizes.h"
#include "fuzz/campaign/isolated.h"
#include "fuzz/campaign/limits.h"
#include "sim/base/fail.h"
#include "sim/partition/heuristics/builtin.h"

namespace fakenpu::explainer {
namespace {

// Planning alone shows where the steps go, unless a compile fails.
bool may_fail_to_compile(const Scenario& scenario) {
  return std::ranges::any_of(scenario.devices, [](const Profile& device) {
    return std::ranges::contains(device.faults, Phase::compile, &Fault::at);
  });
}

Result<Explanation> explain_without_plan(const Scenario& scenario, const std::string& cause,
                                         const Operators& operators) {
  const auto failing = [&](const Problem&) -> Grouping { throw std::runtime_error(cause); };
  return explain(scenario, failing, operators, {.fixes = false});
}

Result<std::string> dry_run_heuristic(const Scenario& scenario, const Heuristic& heuristic, const Operators& operators,
                                      ExplainOptions options) {
  options.runs = false;
  const auto plan = [&] {
    return explain(scenario, heuristic, operators, options).transform([](const Explanation&) { return std::string(); });
  };
  return call_in_worker(plan, limits_for(scenario, WorkerOptions{}));
}

// The crash or the hang, if there is one.
Result<std::optional<FindingNote>> dry_run_target(const Scenario& scenario, const Harness& harness) {
  FAKENPU_LET(checked, IsolatedChecker(harness).check(scenario, {.deterministic = false, .outputs_only = true}));
  for (const Finding& finding : checked.verdict.findings) {
    if (finding.property == crash_property || finding.property == hang_property) {
      return FindingNote{finding.property, finding.message};
    }
  }
  return std::nullopt;
}

}  // namespace

Result<Explanation> explain_guarded(Scenario& scenario, const Heuristic& heuristic, const Harness& harness,
                                    const GuardOptions& options) {
  const Operators& operators = harness.operators;
  if (options.own_heuristic) {
    const Result<std::string> tried = dry_run_heuristic(scenario, heuristic, operators, options.explain);
    if (!tried) return explain_without_plan(scenario, tried.error().message, operators);
  }
  const bool foreign = scenario.target != TargetKind::native;
  ExplainOptions on_target = options.explain;
  if (!foreign && !on_target.timelines && !may_fail_to_compile(scenario))
    return explain(scenario, heuristic, operators, on_target);

  if (foreign || options.own_target) {
    Scenario observed = on_target.onnx_runtime ? rewrite::with_fixed_sizes(scenario) : scenario;
    if (!on_target.timelines) observed.runs.clear();
    for (Run& run : observed.runs) run.expect = {};
    FAKENPU_LET(crash, dry_run_target(observed, harness));
    if (crash) {
      scenario.finding = crash;
      FAKENPU_LET(planned, explain_without_plan(observed, crash->message, operators));
      planned.error = Error{Status::device_failed, crash->property + ": " + crash->message};
      return std::move(planned);
    }
  }
  FAKENPU_LET(target, harness.make_target(scenario.target));
  on_target.target = target.get();
  return explain(scenario, heuristic, operators, on_target);
}

Result<std::string> draw_failure(const Scenario& scenario, Drawing drawing, const std::string& title,
                                 const FindHeuristic& find_heuristic, const Harness& harness) {
  const auto draw = [&](const std::string& heuristic_name, bool runs) {
    const auto work = [&]() -> Result<std::string> {
      FAKENPU_LET(heuristic, find_heuristic(heuristic_name));
      FAKENPU_LET(target, runs ? harness.make_target(scenario.target) : nullptr);
      FAKENPU_LET(explanation,
                  explain(scenario, heuristic, harness.operators, {.target = target.get(), .fixes = false}));
      const std::string note = heuristic_name == scenario.heuristic ? "" : ", as " + heuristic_name + " would plan it";
      return drawing == Drawing::html ? to_html(explanation, scenario, title + note) : to_dot(explanation);
    };
    return call_in_worker(work, limits_for(scenario, WorkerOptions{}));
  };
  if (!scenario.finding || scenario.finding->property != hang_property) {
    for (const bool runs : {true, false}) {
      if (Result<std::string> text = draw(scenario.heuristic, runs)) return text;
    }
  }
  return draw(std::string(default_heuristic), false);
}

}  // namespace fakenpu::explainer
