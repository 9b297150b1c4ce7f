#pragma once

#include "sim/partition/heuristics/schedule.h"

namespace fakenpu {

// For each pair of devices, divides the nodes that are on one and claimed by both so that compute and transfer cost
// least. It sees no steps: launches are free, and a device pays once for a value, however many of its steps read it.
Placement cut_placement(const Problem& problem, Placement placement);

}  // namespace fakenpu
