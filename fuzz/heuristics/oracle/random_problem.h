#pragma once

#include <cstdint>

#include "sim/partition/heuristics/heuristic.h"

namespace fakenpu {

struct ProblemForm {
  int nodes = 20;
  int accelerators = 1;  // at most 8; the host CPU comes on top
  int reach = 8;         // a node reads one or two of the last so many values
  int percent_claimed = 70;
  int percent_steered = 0;
  bool has_costs = false;  // random launch and transfer costs and sizes, and nodes that several accelerators claim
};

// A problem with no model behind it, to measure heuristics on. The same on every platform.
Problem random_problem(const ProblemForm& form, std::uint64_t seed);

}  // namespace fakenpu
