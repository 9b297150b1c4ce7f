#pragma once

#include <string_view>

#include "sim/base/result.h"
#include "sim/partition/heuristics/heuristic.h"

namespace fakenpu {

inline constexpr std::string_view default_heuristic = "fewest-steps";

// "fewest-steps", "greedy" or "cost". Any other name is `invalid_input`, and the message lists these.
Result<Heuristic> builtin_heuristic(std::string_view name);

}  // namespace fakenpu
