#pragma once

#include "scenarios/format/scenario.h"

namespace fakenpu::shrinker {

// One order over all scenarios: by a list of counts, the first that differs deciding. A candidate must be strictly
// simpler than its original, and no count can fall for ever, so shrinking always ends.
bool is_simpler(const Scenario& candidate, const Scenario& original);

}  // namespace fakenpu::shrinker
