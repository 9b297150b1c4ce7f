#pragma once

#include "sim/partition/heuristics/schedule.h"

namespace fakenpu {

// Keeps the order in which the nodes run, and finds the cheapest places to end steps and the cheapest device for each.
// In a small graph a step may end after any node. In a large one, steps are only moved and merged with their
// neighbours.
Schedule resegment(const Problem& problem, const Schedule& schedule, int merged_steps_max);

}  // namespace fakenpu
