#pragma once

#include "fuzz/properties/evidence.h"

namespace fakenpu {

// Tells the log's index what the rules about steps take from a device's claims, so that no property expects a node or
// a fallback there. `planner::withdrawals_have_causes` judges what the planner says of that.
void apply_step_rules(const Evidence& evidence, LogIndex& log);

}  // namespace fakenpu
