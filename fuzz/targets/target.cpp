#include "fuzz/targets/target.h"

#include <algorithm>

#include "sim/base/enum_names.h"

namespace fakenpu {
namespace {

// Runtimes such as ONNX Runtime give an optional that holds something as that item.
void wrap_optional_outputs(const Model& model, std::vector<Tensor>& outputs) {
  for (std::size_t i = 0; i < std::min(outputs.size(), model.main().outputs.size()); ++i) {
    const bool is_optional = model.values[model.main().outputs[i]].dtype == DType::optional;
    if (is_optional && outputs[i] && outputs[i].dtype() != DType::optional)
      outputs[i] = Tensor::of_items(DType::optional, {outputs[i]});
  }
}

}  // namespace

Observation Target::observe_with(const Scenario& scenario, const Experiment& experiment) {
  if (!experiment.without_devices) return observe(scenario);
  Scenario alone = scenario;
  alone.devices.clear();
  alone.options.host_cpu = true;
  return observe(alone);
}

std::string Target::kind_of_failure(const Error& error) const { return std::string(name_of(error.status)); }

Observation observe(Target& target, const Scenario& scenario, const std::optional<Experiment>& experiment) {
  if (scenario.model_error) return {.prepare_error = scenario.model_error};
  if (const auto lack = lack_of(target.traits(), scenario)) return {.skipped = target.name() + " has " + *lack};
  Observation observation = experiment ? target.observe_with(scenario, *experiment) : target.observe(scenario);
  if (target.users_tolerance) observation.tolerance = target.users_tolerance;
  for (RunResult& run : observation.runs) wrap_optional_outputs(scenario.model, run.outputs);
  return observation;
}

}  // namespace fakenpu
