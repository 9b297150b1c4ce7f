#pragma once

#include "sim/partition/plan.h"
#include "sim/passes/program.h"

namespace fakenpu {

// Given the stages and the nodes of each step, works out what crosses each boundary and when it can be released.
void connect_steps(const Program& program, Plan& plan);

}  // namespace fakenpu
