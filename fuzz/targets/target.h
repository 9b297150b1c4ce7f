#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "drivers_fake/log.h"
#include "fuzz/targets/traits.h"
#include "scenarios/format/scenario.h"
#include "sim/execute/session.h"

namespace fakenpu {

// A broken property or an unmet expectation.
struct Finding {
  std::string property;  // "same-results"; "expect" for an expectation
  std::string message;
  // Which of the property's rules broke, free of names and numbers. Findings with one property and rule count as one
  // root cause, and shrinking keeps both. Of an expectation, its key: "placement.y", "runs.outputs.y".
  std::string rule;
  std::string known_fault;  // the id of a listed upstream fault that explains it, if any
  // The experiment that brought it to light, if the scenario's own observation did not.
  enum class ShownBy : std::uint8_t { itself, same_kernels, no_corruption, no_trigger } shown_by = ShownBy::itself;

  bool operator==(const Finding&) const = default;
};

// |actual - expected| <= absolute + relative × |expected|
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

struct PlacedStep {
  std::string device;
  std::vector<std::string> nodes;  // labels
  std::vector<std::string> ops;    // of each node; needed only for nodes that the runtime added

  bool operator==(const PlacedStep& other) const { return device == other.device && nodes == other.nodes; }
};

// The insides of our own runtime, for the checks of its planner.
struct Internals {
  std::shared_ptr<const Planning> planning;
  IdVector<StepId, DeviceId> placement;  // after compile fallback
  Trace prepare_trace;
};

// What a target did with a scenario.
struct Observation {
  std::optional<std::string> skipped;  // why the target cannot express the scenario; all else is then empty
  std::optional<Error> prepare_error;
  std::vector<PlacedStep> steps;  // in run order, after compile fallback
  std::vector<std::string> folded;
  std::vector<RunResult> runs;         // one per run of the scenario, if prepare succeeded
  std::optional<Tolerance> tolerance;  // for floats; nothing leaves it to the target's `rounding`
  std::vector<Finding> findings;       // what only this target can see, from records of its own
  std::vector<std::string> grouping;   // what a user's heuristic returned, as in FindingNote
  std::vector<std::string> marks;      // coverage marks that only this target can see, by name
  std::unique_ptr<Internals> internals;
  std::optional<Log> log;                     // if the scenario's devices ran as fakes
  std::optional<std::string> dropped_claims;  // the runtime's reason, if it ignored what a device asked for
  bool changed_layout = false;                // it rewrote the graph for a device that wants channels last
  // If the runtime was handed the devices' claims: for each node, the names of those that refuse it.
  IdVector<NodeId, std::vector<std::string>> refused_by;
};

// How to run a scenario again without a suspect.
struct Experiment {
  bool without_devices = false;           // on the runtime's own CPU alone
  std::vector<std::string> switched_off;  // passes of its optimiser, by the target's own names
};

// A runtime under test. It may crash or hang: campaigns run it in worker processes.
class Target {
 public:
  virtual ~Target() = default;

  // For reports: the runtime and, if it has one, its version.
  virtual std::string name() const = 0;
  virtual Observation observe(const Scenario& scenario) = 0;

  // The id of the listed upstream fault that explains a finding, a crash too. Empty if none does.
  virtual std::string known_fault(const Scenario& /*scenario*/, const Finding& /*finding*/) const { return {}; }

  virtual const Traits& traits() const {
    static const Traits unstated;
    return unstated;
  }
  // By default this only takes the devices out of the scenario.
  virtual Observation observe_with(const Scenario& scenario, const Experiment& experiment);
  // What a failure is about, free of names and numbers, so that shrinking keeps to one. By default its status.
  virtual std::string kind_of_failure(const Error& error) const;

  std::optional<Tolerance> users_tolerance;  // replaces that of each observation
};

// What the target does with the scenario, or a skip if its traits rule the scenario out.
Observation observe(Target& target, const Scenario& scenario, const std::optional<Experiment>& experiment = {});

}  // namespace fakenpu
