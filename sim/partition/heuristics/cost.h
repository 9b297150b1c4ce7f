#pragma once

#include "sim/partition/heuristics/schedule.h"

namespace fakenpu {

// The cheapest schedule that a local search finds from several starts, among them the fewest steps and the host CPU.
Schedule cheapest_schedule(const Problem& problem);

}  // namespace fakenpu
