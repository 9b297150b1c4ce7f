#include <algorithm>
#include <memory>
#include <utility>

#include "analysis/explain/analysis.h"
#include "analysis/rewrite/sizes.h"
#include "analysis/shown/shown.h"
#include "fuzz/targets/registry/registry.h"
#include "sim/base/fail.h"

namespace fakenpu::explainer {
namespace {

// A runtime with an optimiser folds only when that is on, and what is not folded is no constant to a device.
bool folds_as_written(const Scenario& scenario) {
  return target_entry(scenario.target).traits().optimises ? scenario.optimize : scenario.options.fold;
}

// Our own target runs the graph that is shown, and so does the measure of half precision.
bool needs_weights(const Subject& subject) {
  return (subject.options.target != nullptr && subject.scenario.target == TargetKind::native) ||
         (subject.options.runs && std::ranges::contains(subject.scenario.devices, DType::float16, &Profile::precision));
}

Result<View> view_in_onnx_runtime(const Subject& subject) {
  Scenario scenario = rewrite::with_fixed_sizes(subject.scenario);
  FAKENPU_LET(written, lower(scenario.model, scenario.options.bounds, /*fold=*/true, subject.operators));
  const shown::Request request{.library = *subject.options.onnx_runtime,
                               .optimize = scenario.target == TargetKind::native || scenario.optimize,
                               .with_weights = needs_weights(subject)};
  FAKENPU_LET(graph, shown::ask_onnx_runtime(scenario.model, written, request, subject.operators));
  scenario.model = std::move(graph.model);
  scenario.options.fold = false;
  FAKENPU_LET(program, lower(scenario.model, scenario.options.bounds, /*fold=*/false, subject.operators));
  return View{.shown = std::make_shared<Scenario>(std::move(scenario)),
              .planning = std::make_shared<Planning>(Planning{.program = std::move(program)}),
              .written = std::make_shared<Program>(std::move(written)),
              .without_kernel = std::move(graph.without_kernel),
              .loads_on_cpu = graph.loads_on_cpu};
}

}  // namespace

View make_view(const Subject& subject) {
  const Scenario& scenario = subject.scenario;
  View view{.planning = std::make_shared<Planning>(scenario.model_error)};
  if (scenario.model_error) return view;
  if (subject.options.onnx_runtime) {
    Result<View> shown = view_in_onnx_runtime(subject);
    if (shown) return *std::move(shown);
    view.obstacle = shown.error().message;
  }
  if (auto program = lower(scenario.model, scenario.options.bounds, folds_as_written(scenario), subject.operators)) {
    view.planning->program = std::move(*program);
    view.written = {view.planning, &view.planning->program};
  } else {
    view.planning->error = program.error();
  }
  return view;
}

}  // namespace fakenpu::explainer
