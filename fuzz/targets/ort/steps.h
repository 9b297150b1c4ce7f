#pragma once

#include <vector>

#include "fuzz/targets/target.h"

namespace fakenpu {

// ONNX Runtime reports fused groups, and each CPU node by itself, in no order. This puts them in an order in which
// they can run, and joins CPU nodes that follow each other into one step. The CPU is called `host_name` in both.
// With `joins_all`, the provider has a kernel for each node, and its nodes are joined likewise.
std::vector<PlacedStep> in_run_order(const Model& model, std::vector<PlacedStep> parts, bool joins_all);

// Gives nodes that were made channels last their old names and operators. Returns whether there were any.
bool restore_names(std::vector<PlacedStep>& parts);

// Whether the parts have other Transpose nodes than the model, or the new quantisers that ONNX Runtime puts beside one.
bool shows_transposer(const Model& model, const std::vector<PlacedStep>& parts);

}  // namespace fakenpu
