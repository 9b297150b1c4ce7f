#pragma once

#include <vector>

#include "scenarios/format/scenario.h"
#include "support/yaml/node.h"

namespace fakenpu {

// A file's `runs`, for a scenario whose model and options are known. Throws, like the node's own methods.
std::vector<Run> read_runs(const yaml::Node& node, const Scenario& scenario);

}  // namespace fakenpu
