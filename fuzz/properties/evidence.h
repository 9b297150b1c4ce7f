#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/properties/log_index.h"
#include "fuzz/reference/reference.h"
#include "fuzz/targets/target.h"

namespace fakenpu {

// What the scenario alone decides about one run.
struct Truth {
  Reference reference;
  std::optional<std::string> outside_bounds;  // which input is
  bool goes_to_host = false;                  // it is outside the bounds, and `out_of_bounds: cpu` applies

  bool runs_as_planned() const { return !reference.misfit && !outside_bounds; }
};

// All that a property may look at. The observation must be a valid one.
struct Evidence {
  Evidence(const Scenario& judged, const Observation& observed, Target& tested, const Operators& kernels,
           const std::optional<Experiment>& varied);

  // The same scenario with no devices, and with or without the optimiser. It is run on first use.
  const Observation& control(bool optimize) const;
  // The runtime may have rewritten the graph, so that a name need not mean what it does in the scenario.
  bool is_rewritten() const { return is_optimised() || observation.changed_layout; }
  bool is_optimised() const { return scenario.optimize && traits.optimises; }
  std::size_t tensor_bytes_max() const;
  // The value of the scenario's model that this one is, or is a copy of; "none" if that cannot be told.
  ValueId original(ValueId value) const;

  const Scenario& scenario;
  const Observation& observation;
  Target& target;
  const Traits& traits;
  const Operators& operators;
  const std::optional<Experiment>& experiment;  // under which the target was observed
  std::vector<Truth> truths;                    // one per run that took place
  std::optional<LogIndex> log;                  // if the fakes kept one
  const Planning* planning;                     // for our own runtime only
  // Why no runtime could have prepared the scenario, if this one did not: a bad model, bad bounds or a limit.
  std::optional<Error> bad_scenario;
  // `same_results` sets one once it has held that output to a bound.
  mutable std::vector<bool> compared_outputs = std::vector<bool>(scenario.model.main().outputs.size());

 private:
  mutable std::optional<Observation> controls_[2];
};

using Judgement = std::optional<Finding>;

inline Status status_of(const std::optional<Error>& error) { return error ? error->status : Status::ok; }

inline bool is_saved_finding(const Scenario& scenario) {
  return scenario.finding && !scenario.finding->property.empty();
}

// `ok`, or `device_failed (its message)`.
std::string describe(const std::optional<Error>& error);

// Whether the predicate holds of any tensor that the value had, over all the iterations of its loops.
template <class Predicate>
bool any_tensor(const Reference& reference, ValueId value, Predicate holds) {
  return (reference.values[value] && holds(reference.values[value])) ||
         std::ranges::any_of(reference.earlier_values,
                             [&](const auto& earlier) { return earlier.first == value && holds(earlier.second); });
}

}  // namespace fakenpu
