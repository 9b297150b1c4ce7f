#include "fuzz/targets/target.h"

#include "sim/base/enum_names.h"

namespace fakenpu {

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
  return observation;
}

}  // namespace fakenpu
