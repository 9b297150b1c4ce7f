#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/properties/coverage.h"
#include "fuzz/targets/target.h"
#include "scenarios/format/scenario.h"
#include "sim/ops/operators.h"

namespace fakenpu {

struct CheckOptions {
  // `deterministic` prepares the scenario twice more, so campaigns check it on a share of their cases.
  bool deterministic = true;
  // Of the expectations, check `outputs` alone: the scenario was written for another target.
  bool outputs_only = false;
  // A person wrote the scenario, so a run that hits a limit is bad input unless `expect` names that status.
  // Generated cases hit limits on purpose, as do the findings saved from them.
  bool from_file = false;
};

struct Verdict {
  std::optional<std::string> skipped;
  // The scenario is at fault, not the target: an invalid model, bad bounds or an exceeded limit.
  std::optional<Error> bad_input;
  std::vector<Finding> findings;  // at most one per property, the most telling first; then unmet expectations
  Coverage coverage;
  std::vector<std::string> grouping;  // as in Observation

  bool passed() const { return !skipped && !bad_input && findings.empty(); }
};

// The one path for fuzzing, replay, shrinking and tests: runs the scenario on the target, in this process, and judges
// what happened by every property and by the scenario's expectations.
Verdict check(const Scenario& scenario, Target& target, const Operators& operators, const CheckOptions& options = {});

}  // namespace fakenpu
