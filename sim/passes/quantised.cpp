#include "sim/passes/quantised.h"

#include <algorithm>
#include <map>

#include "sim/graph/walk.h"
#include "sim/ops/traits.h"
#include "sim/passes/scopes.h"

namespace fakenpu {
namespace {

// In any domain: com.microsoft has both, for more types.
bool quantises(const Node& node) { return node.op == "QuantizeLinear"; }
bool dequantises(const Node& node) { return node.op == "DequantizeLinear"; }

class GroupFinder {
 public:
  explicit GroupFinder(Model& model)
      : model_(model), producer_(producers(model)), reads_(model.values.size()), graph_of_(model.nodes.size()) {
    for (const ValueId output : model.main().outputs) ++reads_[output];
    for (const GraphId graph : planned_graphs(model)) {
      for (const NodeId id : model.graphs[graph].nodes) {
        graph_of_[id] = graph;
        const Node& node = model.nodes[id];
        for_each_read(node, [&](ValueId value) { ++reads_[value]; });
        for (const GraphId body : bodies(node)) {
          for (const ValueId output : model.graphs[body].outputs) ++reads_[output];
        }
        if (quantises(node) && has_given_parameters(node)) quantisers_[node.input(0)].push_back(id);
      }
    }
  }

  std::vector<std::vector<NodeId>> run() {
    std::vector<std::vector<NodeId>> groups;
    for (const GraphId graph : planned_graphs(model_)) {
      std::vector<NodeId> with_copies;
      for (const NodeId id : model_.graphs[graph].nodes) {
        if (const std::vector<NodeId> quantisers = closing_quantisers(id); !quantisers.empty()) {
          std::vector<NodeId> group = take_dequantisers(id, with_copies);
          if (!group.empty()) {
            group.push_back(id);
            group.append_range(quantisers);
            groups.push_back(std::move(group));
          }
        }
        with_copies.push_back(id);
      }
      model_.graphs[graph].nodes = std::move(with_copies);
    }
    return groups;
  }

 private:
  // A computed scale could depend on the group itself, and so close a cycle through it.
  bool has_given_parameters(const Node& quantiser) const {
    return quantiser.input(0) && std::all_of(quantiser.inputs.begin() + 1, quantiser.inputs.end(), [&](ValueId value) {
             return !value || !producer_[value] || model_.nodes[producer_[value]].is("Constant");
           });
  }

  // The readers of an operator if they all quantise, else nothing.
  std::vector<NodeId> closing_quantisers(NodeId id) {
    const Node& node = model_.nodes[id];
    if (quantises(node) || dequantises(node) || reads_only_shapes(node) || !bodies(node).empty()) return {};
    std::vector<NodeId> readers;
    for (const ValueId output : node.outputs) {
      if (!output || reads_[output] == 0) continue;
      const auto found = quantisers_.find(output);
      if (found == quantisers_.end() || std::ssize(found->second) != reads_[output]) return {};
      readers.append_range(found->second);
    }
    if (std::ranges::any_of(readers, [&](NodeId reader) { return graph_of_[reader] != graph_of_[id]; })) return {};
    return readers;
  }

  std::vector<NodeId> take_dequantisers(NodeId id, std::vector<NodeId>& with_copies) {
    std::vector<NodeId> taken;
    const ValueIds operands = model_.nodes[id].inputs;
    for (const ValueId* operand = operands.begin(); operand != operands.end(); ++operand) {
      const NodeId source = *operand ? producer_[*operand] : NodeId();
      if (!source || !dequantises(model_.nodes[source]) || graph_of_[source] != graph_of_[id]) continue;
      if (std::find(operands.begin(), operand, *operand) != operand) continue;
      reads_[*operand] -= static_cast<int>(std::ranges::count(operands, *operand));
      if (reads_[*operand] == 0) {
        taken.push_back(source);
      } else {
        taken.push_back(copy_for(id, source, *operand));
        with_copies.push_back(taken.back());
      }
    }
    return taken;
  }

  NodeId copy_for(NodeId reader, NodeId dequantiser, ValueId shared) {
    const ValueId own = model_.values.add(model_.values[shared]);
    Node copy = model_.nodes[dequantiser];
    copy.outputs = {own};
    std::ranges::replace(model_.nodes[reader].inputs, shared, own);
    return model_.nodes.add(std::move(copy));
  }

  Model& model_;
  // These cover the original nodes and values; nothing asks about a copy.
  IdVector<ValueId, NodeId> producer_;
  IdVector<ValueId, int> reads_;
  IdVector<NodeId, GraphId> graph_of_;
  std::map<ValueId, std::vector<NodeId>> quantisers_;
};

}  // namespace

std::vector<std::vector<NodeId>> form_quantised_groups(Model& model) {
  if (std::ranges::none_of(model.nodes, quantises)) return {};
  return GroupFinder(model).run();
}

}  // namespace fakenpu
