#pragma once

#include <optional>
#include <vector>

#include "sim/partition/plan.h"
#include "sim/passes/program.h"

namespace fakenpu {

// What a device asks for of one graph.
struct Offer {
  Program program;
  std::vector<Step> steps;
  std::vector<NodeId> fused;    // as `Fake::fused_in` gives them
  std::optional<int> saved_as;  // the number of its one step, if it is for or from a compiled model
};

// An offer of this step alone, with nothing that the step does not need.
Offer extract_step(const Offer& offer, const Step& step, int number);

}  // namespace fakenpu
