#pragma once

#include <vector>

#include "sim/graph/model.h"

// Ways through a model. They recurse over nested bodies, whose depth is limited, and never along edges.
namespace fakenpu {

// The distinct graphs among a node's attributes.
SmallVector<GraphId, 2> bodies(const Node& node);

// Each operand that is present, then each captured value.
template <class Visit>
void for_each_read(const Node& node, Visit&& visit) {
  for (const ValueId input : node.inputs) {
    if (input) visit(input);
  }
  for (const ValueId captured : node.captures) visit(captured);
}

// The nodes of a graph in order, each followed by those of its bodies.
std::vector<NodeId> nested_nodes(const Model& model, GraphId graph = main_graph);

// The node that writes each value; "none" for inputs and initializers.
IdVector<ValueId, NodeId> producers(const Model& model);

// For messages: `node "y" (Relu)`.
[[gnu::cold]] std::string describe(const Model& model, NodeId node);

// Sets `captures` on every node with bodies. Call it after building or editing a model.
void link_captures(Model& model);

}  // namespace fakenpu
