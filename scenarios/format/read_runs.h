#pragma once

#include <vector>

#include "drivers_fake/yaml/node.h"
#include "scenarios/format/scenario.h"

namespace fakenpu {

// A file's `runs`, for a scenario whose model and options are known. Throws, like the node's own methods.
std::vector<Run> read_runs(const yaml::Node& node, const Scenario& scenario);

}  // namespace fakenpu
