#pragma once

#include <optional>

#include "sim/partition/heuristics/schedule.h"

// Exact searches, which share no logic with the heuristics that they judge. Each gives nothing if the problem is too
// large for it.
namespace fakenpu {

// The fewest steps with each node on its first device and, among those, the fewest on accelerators.
std::optional<StepCount> optimal_steps(const Problem& problem);

inline constexpr std::size_t optimal_cost_nodes_max = 12;

// The lowest sum of `Cost::of_step` over all valid groupings.
std::optional<double> optimal_cost(const Problem& problem);

}  // namespace fakenpu
