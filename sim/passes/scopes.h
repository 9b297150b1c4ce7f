#pragma once

#include <vector>

#include "sim/graph/model.h"

// The bodies of If and Loop are planned like the main graph. Those of any other operator, such as Scan, are that
// operator's own business.
namespace fakenpu {

// The main graph and the bodies of its If and Loop nodes, each before those inside it.
std::vector<GraphId> planned_graphs(const Model& model);

// The nodes of those graphs.
std::vector<NodeId> planned_nodes(const Model& model);

}  // namespace fakenpu
