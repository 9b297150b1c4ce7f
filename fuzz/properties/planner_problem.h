#pragma once

#include "fuzz/properties/evidence.h"
#include "sim/partition/heuristics/heuristic.h"

namespace fakenpu::planner {

// The graph as the log and the model show it, and not as the planner posed it. Devices keep their ids, but `control`
// takes that of the host CPU, which follows it. The planner must have made a plan, without quantised groups.
Problem problem_of(const Evidence& evidence, GraphId graph);

}  // namespace fakenpu::planner
