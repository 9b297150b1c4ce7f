#include "sim/graph/walk.h"

#include <algorithm>

namespace fakenpu {
namespace {

void append_nested(const Model& model, GraphId graph, std::vector<NodeId>& found) {
  for (const NodeId id : model.graphs[graph].nodes) {
    found.push_back(id);
    for (const GraphId body : bodies(model.nodes[id])) append_nested(model, body, found);
  }
}

void append_outer_reads(const Model& model, const Graph& body, std::vector<ValueId>& outer) {
  std::vector<ValueId> defined = body.inputs;
  defined.insert(defined.end(), body.initializers.begin(), body.initializers.end());
  for (const NodeId id : body.nodes) {
    defined.insert(defined.end(), model.nodes[id].outputs.begin(), model.nodes[id].outputs.end());
  }
  std::ranges::sort(defined);
  const auto read = [&](ValueId value) {
    if (!std::ranges::binary_search(defined, value)) outer.push_back(value);
  };
  for (const NodeId id : body.nodes) for_each_read(model.nodes[id], read);
  std::ranges::for_each(body.outputs, read);
}

void link_captures_in(Model& model, GraphId graph) {
  for (const NodeId id : model.graphs[graph].nodes) {
    std::vector<ValueId>& captures = model.nodes[id].captures;
    captures.clear();
    for (const GraphId body : bodies(model.nodes[id])) {
      link_captures_in(model, body);
      append_outer_reads(model, model.graphs[body], captures);
    }
    std::ranges::sort(captures);
    captures.erase(std::ranges::unique(captures).begin(), captures.end());
  }
}

}  // namespace

SmallVector<GraphId, 2> bodies(const Node& node) {
  SmallVector<GraphId, 2> found;
  for (const Attribute& attribute : node.attributes) {
    const auto* body = std::get_if<GraphId>(&attribute.data);
    if (body != nullptr && !std::ranges::contains(found, *body)) found.push_back(*body);
  }
  return found;
}

std::vector<NodeId> nested_nodes(const Model& model, GraphId graph) {
  if (model.graphs.size() == 1) return model.main().nodes;
  std::vector<NodeId> found;
  append_nested(model, graph, found);
  return found;
}

IdVector<ValueId, NodeId> producers(const Model& model) {
  IdVector<ValueId, NodeId> producer(model.values.size());
  for (const NodeId id : nested_nodes(model)) {
    for (const ValueId output : model.nodes[id].outputs) {
      if (output) producer[output] = id;
    }
  }
  return producer;
}

std::string describe(const Model& model, NodeId node) {
  return "node \"" + std::string(label(model, node)) + "\" (" + qualified_op(model.nodes[node]) + ")";
}

void link_captures(Model& model) {
  if (model.graphs.size() > 1) link_captures_in(model, main_graph);
}

}  // namespace fakenpu
