#pragma once

#include <vector>

#include "sim/graph/model.h"

namespace fakenpu {

// Puts the nodes of every graph in topological order, and leaves a graph that is in order as it is. Captures must
// be linked. Returns the nodes of a cycle, each feeding the next, or none.
std::vector<NodeId> sort_nodes(Model& model);

}  // namespace fakenpu
