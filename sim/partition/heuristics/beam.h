#pragma once

#include <optional>
#include <vector>

#include "sim/partition/heuristics/schedule.h"

namespace fakenpu {

// A beam search for a sequence of drained devices that is better than `to_beat`. `ahead` has, per node, the most steps
// on a path that starts there. The work is capped: the beam narrows as graphs grow, and the largest get no search.
std::optional<Schedule> search_schedule(const Problem& problem, const Placement& placement,
                                        const std::vector<int>& ahead, StepCount to_beat);

}  // namespace fakenpu
