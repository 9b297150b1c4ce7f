#pragma once

#include <array>
#include <string_view>

#include "sim/base/result.h"
#include "sim/partition/heuristics/heuristic.h"

namespace fakenpu {

inline constexpr std::string_view default_heuristic = "fewest-steps";

inline constexpr auto builtin_heuristic_names = std::to_array<std::string_view>({"fewest-steps", "greedy", "cost"});

// Each node on its first device. Drains the ready nodes of one device at a time, the last device first.
Grouping group_greedily(const Problem& problem);

// Each node on its first device, in as few steps as it can find: the fewest there are if two devices have nodes.
Grouping group_in_fewest_steps(const Problem& problem);

// Moves nodes too, to lower the sum of `Cost::of_step`. Never dearer than the fewest steps, or than the host CPU alone.
Grouping group_by_cost(const Problem& problem);

// "fewest-steps", "greedy" or "cost". Any other name is `invalid_input`, and the message lists these.
Result<Heuristic> builtin_heuristic(std::string_view name);

}  // namespace fakenpu
