#pragma once

#include <optional>
#include <string>

#include "scenarios/format/scenario.h"
#include "sim/base/result.h"
#include "sim/ops/operators.h"
#include "sim/partition/heuristics/heuristic.h"

namespace fakenpu::compare {

// A plan in figures, at the sizes that the heuristic saw. Each body of an If or Loop counts once.
struct Measures {
  double steps = 0;
  double nodes = 0;  // a quantised group is one, and a steered node none
  double offloaded_nodes = 0;
  double work = 0;
  double offloaded_work = 0;
  double bytes_moved = 0;  // into and out of steps that are not on the host CPU
  double time = 0;         // simulated
  double partition_seconds = 0;

  Measures& operator+=(const Measures& other);
};

// Each is absent if a graph is too large for the exact search.
struct Optimum {
  std::optional<double> steps;  // with each node on its first device
  std::optional<double> time;
};

// Plans the scenario's model. An error is the planner's, or `invalid_plan` for whatever the heuristic threw.
Result<Measures> measure(const Scenario& scenario, const Heuristic& heuristic, const Operators& operators);

// An error if no heuristic could plan the scenario.
Result<Optimum> find_optimum(const Scenario& scenario, const Operators& operators);

}  // namespace fakenpu::compare
