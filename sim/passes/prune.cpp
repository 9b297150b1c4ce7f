#include "sim/passes/prune.h"

#include <algorithm>

#include "sim/base/id_table.h"
#include "sim/graph/walk.h"
#include "sim/passes/scopes.h"

namespace fakenpu {
namespace {

using ValueFlags = IdTable<ValueId, bool>;

void prune_graph(Model& model, GraphId graph, ValueFlags& needed) {
  for (const ValueId output : model.graphs[graph].outputs) needed[output] = true;
  std::vector<NodeId>& nodes = model.graphs[graph].nodes;
  for (auto id = nodes.rbegin(); id != nodes.rend(); ++id) {
    const Node& node = model.nodes[*id];
    if (std::ranges::none_of(node.outputs, [&](ValueId output) { return output && needed[output]; })) {
      *id = NodeId();
    } else if (node.is_control_flow()) {
      // Not its captures: those that only dead nodes read are dead too.
      for (const ValueId input : node.inputs) {
        if (input) needed[input] = true;
      }
      for (const GraphId body : bodies(node)) prune_graph(model, body, needed);
    } else {
      for_each_read(node, [&](ValueId value) { needed[value] = true; });
    }
  }
  std::erase(nodes, NodeId());
}

class DropoutBypass {
 public:
  explicit DropoutBypass(Model& model) : model_(model), producer_(producers(model)), is_read_(model.values.size()) {
    for (const NodeId id : nested_nodes(model)) {
      for_each_read(model.nodes[id], [&](ValueId value) { is_read_[value] = true; });
    }
    for (const Graph& graph : model.graphs) {
      for (const ValueId output : graph.outputs) is_read_[output] = true;
    }
  }

  void run() {
    IdVector<ValueId, ValueId> source(model_.values.size());
    const auto redirect = [&](ValueId& value) {
      if (value && source[value]) value = source[value];
    };
    for (const GraphId graph : planned_graphs(model_)) {
      for (const NodeId id : model_.graphs[graph].nodes) {
        if (!only_passes_on(model_.nodes[id], graph)) continue;
        ValueId input = model_.nodes[id].inputs[0];
        redirect(input);
        source[model_.nodes[id].outputs[0]] = input;
      }
    }
    for (Node& node : model_.nodes) std::ranges::for_each(node.inputs, redirect);
    for (Graph& graph : model_.graphs) std::ranges::for_each(graph.outputs, redirect);
    link_captures(model_);
    prune(model_);
  }

 private:
  bool only_passes_on(const Node& node, GraphId graph) const {
    if (!node.is("Dropout") || !node.input(0) || node.outputs.empty() || !node.outputs[0]) return false;
    if (node.outputs.size() > 1 && node.outputs[1] && is_read_[node.outputs[1]]) return false;
    // What a body declares of its outputs gives the result of a Loop that never runs.
    if (graph != main_graph && std::ranges::contains(model_.graphs[graph].outputs, node.outputs[0])) return false;
    return !node.input(2) || is_constant_false(node.input(2));
  }

  bool is_constant_false(ValueId value) const {
    if (std::ranges::contains(model_.main().inputs, value)) return false;
    const Tensor* tensor = &model_.values[value].initializer;
    if (producer_[value] && model_.nodes[producer_[value]].is("Constant")) {
      tensor = model_.nodes[producer_[value]].attribute<Tensor>("value");
    }
    return tensor != nullptr && tensor->size() == 1 && tensor->integer(0) == 0;
  }

  Model& model_;
  IdVector<ValueId, NodeId> producer_;
  ValueFlags is_read_;
};

}  // namespace

void prune(Model& model) {
  ValueFlags needed(model.values.size());
  prune_graph(model, main_graph, needed);
  link_captures(model);
}

void bypass_dropouts(Model& model) {
  if (std::ranges::any_of(model.nodes, [](const Node& node) { return node.is("Dropout"); })) DropoutBypass(model).run();
}

}  // namespace fakenpu
