#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fuzz/properties/reference.h"
#include "fuzz/targets/target.h"

namespace fakenpu {

// What the scenario alone decides about one run.
struct Truth {
  Reference reference;
  std::optional<std::string> outside_bounds;  // which input is
  bool goes_to_host = false;                  // it is outside the bounds, and `out_of_bounds: cpu` applies

  bool should_run() const { return !reference.misfit && (!outside_bounds || goes_to_host); }
  bool runs_as_planned() const { return !reference.misfit && !outside_bounds; }
};

// What the fakes recorded, indexed for the properties. It takes from the runtime only the plan under judgement.
class Records {
 public:
  Records(const Scenario& scenario, const Internals& internals);

  const Internals& internals;
  const Program& program;
  const Plan& plan;
  const std::vector<Call>& calls;
  const DeviceId host;

  const DeviceInfo& device(DeviceId id) const;
  IdRange<DeviceId> devices() const { return IdRange<DeviceId>(host.index() + 1); }
  bool is_usable(DeviceId id) const;
  bool claimed(DeviceId id, std::span<const NodeId> nodes) const;
  // The cheapest usable device that claimed them all, or "none".
  DeviceId best_claimant(std::span<const NodeId> nodes) const;
  // Usable claimants of the step other than `first`, in the order in which it would fall back to them.
  std::vector<DeviceId> fallbacks(StepId step, DeviceId first) const;

  // The step that a compile or execute call was about; "none" if its nodes are no step of the plan.
  StepId step_of(const Call& call) const;
  // Where the step last compiled during prepare; "none" if it never did.
  DeviceId compiled_on(StepId step) const { return compiled_on_[step]; }
  std::span<const Call> prepare_calls() const { return std::span(calls).first(internals.prepare_calls); }
  std::span<const Call> run_calls(std::size_t run) const;

  // The value of the original model that a value of the program is, or is a copy of.
  ValueId original(ValueId value) const;
  std::string describe_step(StepId step) const;

 private:
  const Scenario& scenario_;
  std::vector<bool> claimed_;  // by device and node
  std::vector<StepId> step_of_call_;
  IdVector<StepId, DeviceId> compiled_on_;
};

// All that a property may look at.
struct Evidence {
  Evidence(const Scenario& judged, const Observation& observed, const Operators& operators);

  const Scenario& scenario;
  const Observation& observation;
  std::vector<Truth> truths;       // one per run that took place
  std::optional<Records> records;  // for our own runtime only
};

using Judgement = std::optional<Finding>;

inline Status status_of(const std::optional<Error>& error) { return error ? error->status : Status::ok; }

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
