#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "drivers_fake/journal.h"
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

  bool operator==(const PlacedStep&) const = default;
};

// How a run of our own runtime looked from the fakes' side.
struct RunRecord {
  std::size_t first_call = 0;  // its calls in the journal
  std::size_t end_call = 0;
  int buffers_left = 0;  // still allocated once the result was dropped
};

// The inner workings of our own runtime. Most properties need them, and hold only where they are given.
struct Internals {
  std::shared_ptr<const Planning> planning;
  IdVector<StepId, DeviceId> placement;  // after compile fallback
  Trace prepare_trace;
  Journal journal;
  std::size_t prepare_calls = 0;  // the first so many in the journal
  std::vector<RunRecord> runs;
};

// What a target did with a scenario.
struct Observation {
  std::optional<std::string> skipped;  // why the target cannot express the scenario; all else is then empty
  std::optional<Error> prepare_error;
  std::vector<PlacedStep> steps;  // in run order, after compile fallback
  std::vector<std::string> folded;
  std::vector<RunResult> runs;         // one per run of the scenario, if prepare succeeded
  std::optional<Tolerance> tolerance;  // for floats; nothing means bit for bit
  std::vector<Finding> findings;       // what only this target can see, from records of its own
  std::vector<std::string> grouping;   // what a user's heuristic returned, as in FindingNote
  std::vector<std::string> marks;      // coverage marks that only this target can see, by name
  std::unique_ptr<Internals> internals;
};

// A runtime under test. It may crash or hang: campaigns run it in worker processes.
class Target {
 public:
  virtual ~Target() = default;

  // For reports: "native", or "ort 1.24.2".
  virtual std::string name() const = 0;
  virtual Observation observe(const Scenario& scenario) = 0;

  // The id of the listed upstream fault that explains a finding, a crash too. Empty if none does.
  virtual std::string known_fault(const Scenario& /*scenario*/, const Finding& /*finding*/) const { return {}; }
};

}  // namespace fakenpu
