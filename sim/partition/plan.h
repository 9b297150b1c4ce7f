#pragma once

#include <vector>

#include "sim/driver/device.h"
#include "sim/graph/model.h"

namespace fakenpu {

using StepId = Id<struct StepTag>;

// Nodes that one device compiles and executes as a unit.
struct Step {
  DeviceId device;
  GraphId graph;
  std::vector<NodeId> nodes;       // in topological order
  std::vector<ValueId> inputs;     // read here and made elsewhere, constants aside
  std::vector<ValueId> constants;  // handed over at compile
  std::vector<ValueId> outputs;    // made here and needed elsewhere

  bool operator==(const Step&) const = default;
};

// Either a step, or an If or Loop that the runtime steers through the stages of its bodies.
struct Stage {
  StepId step;
  NodeId steered;
  std::vector<ValueId> releases;  // temporaries that nothing reads after this stage

  bool operator==(const Stage&) const = default;
};

// A tree: the stages of the main graph, and through each steered node those of its bodies.
struct Plan {
  IdVector<StepId, Step> steps;  // in run order, those of a body where their If or Loop is
  IdVector<GraphId, std::vector<Stage>> stages;
  bool offloads_all = true;  // the heuristic promised it for every graph

  bool operator==(const Plan&) const = default;
};

}  // namespace fakenpu
