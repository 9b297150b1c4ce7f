#pragma once

#include <vector>

#include "fuzz/targets/target.h"

namespace fakenpu {

// How far the floats of these runs may be from the reference. An infinite tolerance compares shapes alone.
Tolerance stated_tolerance(const Scenario& scenario, bool with_fakes, const std::vector<RunResult>& runs);

}  // namespace fakenpu
