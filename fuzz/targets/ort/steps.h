#pragma once

#include <vector>

#include "fuzz/targets/target.h"

namespace fakenpu {

// ONNX Runtime reports fused groups, and each CPU node by itself, in no order. This puts them in an order in which
// they can run, and joins CPU nodes that follow each other into one step. The CPU is called `host_name` in both.
std::vector<PlacedStep> in_run_order(const Model& model, std::vector<PlacedStep> parts);

}  // namespace fakenpu
