#pragma once

#include <span>
#include <string>
#include <vector>

#include "scenarios/format/scenario.h"
#include "sim/ops/operators.h"

namespace fakenpu::rewrite {

struct Check {
  enum class Outcome : char { agrees, not_run, differs };

  Outcome outcome = Outcome::not_run;
  std::string words;  // what was found, or why nothing was
};

// Runs the scenario's model and each changed one in a worker, on the first run if that is inside the bounds and else on
// seeded inputs. A changed model keeps the ids of the original, as an `Editor` does, and any value of the original may
// be among its inputs and outputs. The error is the original's: `invalid_input` if no inputs were found on which it
// runs.
Result<std::vector<Check>> run_against_original(const Scenario& original, std::span<const Model* const> changed,
                                                const Operators& kernels);

}  // namespace fakenpu::rewrite
