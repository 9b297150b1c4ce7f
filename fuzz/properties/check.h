#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/properties/coverage.h"
#include "fuzz/targets/target.h"
#include "scenarios/format/scenario.h"
#include "sim/ops/operators.h"

namespace fakenpu {

struct CheckOptions {
  // `deterministic` prepares the scenario twice more, so campaigns check it on a share of their cases. The same goes
  // for the checks that ask our own planner about variations of the case.
  bool deterministic = true;
  // The scenario was written for another target, so of its expectations only success and outputs apply.
  bool outputs_only = false;
  // A person wrote the scenario, so prepare and each run must succeed unless `expect` names another status.
  // Generated cases fail on purpose, as do the findings saved from them.
  bool from_file = false;
  // The user has put these devices in the place of the scenario's own, so its expectations say nothing of their faults.
  bool given_devices = false;
  // The model is as the generator made it, so what it declares of its outputs is true.
  bool generated_model = false;
  // The model is the same in each case of a campaign, so its parts are worth naming.
  bool users_model = false;
};

// What a generated case breaks if it is not a valid scenario.
inline constexpr std::string_view generator_property = "valid-case";

// How far a case got with a value.
enum class Reach : std::uint8_t { none, computed, compared };

// What stands behind a verdict.
struct CheckedWork {
  bool offloaded = false;                          // a device under test executed a step
  bool compared = false;                           // the values of an output were compared
  bool shows_offload = false;                      // the target tells where nodes run, so `offloaded` can be known
  std::map<std::string, std::uint64_t> operators;  // the nodes that such devices executed
  std::vector<std::string> unjudged;               // properties that the observation could not show
  IdVector<ValueId, Reach> reach;                  // with `users_model`
  bool corrupted = false;                          // with `given_devices`: one gave a wrong value that should show
};

struct Verdict {
  std::optional<std::string> skipped;
  // The scenario is at fault, not the target: an invalid model, bad bounds or an exceeded limit.
  std::optional<Error> bad_input;
  std::vector<Finding> findings;  // at most one per property, the most telling first; then unmet expectations
  Coverage coverage;
  std::vector<std::string> grouping;  // as in Observation
  std::vector<Status> statuses;       // of prepare, and of each run that took place
  CheckedWork checked;
  std::vector<std::string> unchecked;       // the keys of expectations that do not apply to this target
  std::vector<std::string> unfired_faults;  // with `from_file` or `given_devices`: those that never took effect
  std::optional<std::string> untested;  // with `from_file`: what the file sets up, and the run did not put to the test

  bool passed() const { return !skipped && !bad_input && !untested && findings.empty(); }
};

// The one path for fuzzing, replay, shrinking and tests: runs the scenario on the target, in this process, and judges
// what happened by every property and by the scenario's expectations.
Verdict check(const Scenario& scenario, Target& target, const Operators& operators, const CheckOptions& options = {});

// The part of `check` that judges one observation, and asks nothing about known faults.
Verdict judge(const Scenario& scenario, Target& target, const Operators& operators, const CheckOptions& options,
              const std::optional<Experiment>& experiment = {});

}  // namespace fakenpu
