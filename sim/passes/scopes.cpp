#include "sim/passes/scopes.h"

#include "sim/graph/walk.h"

namespace fakenpu {

std::vector<GraphId> planned_graphs(const Model& model) {
  std::vector<GraphId> graphs{main_graph};
  for (std::size_t i = 0; model.graphs.size() > 1 && i < graphs.size(); ++i) {
    for (const NodeId id : model.graphs[graphs[i]].nodes) {
      if (model.nodes[id].is_control_flow()) graphs.append_range(bodies(model.nodes[id]));
    }
  }
  return graphs;
}

std::vector<NodeId> planned_nodes(const Model& model) {
  std::vector<NodeId> nodes;
  for (const GraphId graph : planned_graphs(model)) nodes.append_range(model.graphs[graph].nodes);
  return nodes;
}

}  // namespace fakenpu
