#pragma once

#include <vector>

#include "sim/base/result.h"
#include "sim/partition/heuristics/heuristic.h"

namespace fakenpu {

// Checks a heuristic's answer and puts it in an order that can run, with each group's nodes in order too.
// Nodes in no group are gathered into groups of the host CPU, and each steered node is a group of its own.
// The error is `invalid_plan`, as "KIND: witness".
Result<std::vector<Group>> order_groups(const Problem& problem, const std::vector<Group>& groups);

}  // namespace fakenpu
