#include "drivers_fake/onnxruntime/offer.h"

#include <algorithm>
#include <map>

namespace fakenpu {
namespace {

class StepExtractor {
 public:
  explicit StepExtractor(const Offer& from) : from_(from), model_(to_.program.model) {}

  Offer run(Step step, int number) && {
    model_.ir_version = from_.program.model.ir_version;
    model_.opsets = from_.program.model.opsets;
    for (std::vector<ValueId>* values : {&step.inputs, &step.constants, &step.outputs}) copy_values(*values);
    for (NodeId& node : step.nodes) node = copy_node(node);
    model_.main().nodes = step.nodes;
    to_.steps.push_back(std::move(step));
    to_.saved_as = number;
    return std::move(to_);
  }

 private:
  template <class Ids>
  void copy_values(Ids& ids) {
    for (ValueId& id : ids) {
      if (!id) continue;
      const auto [copy, is_new] = copies_.try_emplace(id, model_.values.size());
      if (is_new) {
        // The facts hold the elements of a constant.
        model_.values[model_.values.add(from_.program.model.values[id])].initializer = {};
        to_.program.facts.add(from_.program.facts[id]);
      }
      id = copy->second;
    }
  }

  NodeId copy_node(NodeId id) {
    Node node = from_.program.model.nodes[id];
    copy_values(node.inputs);
    copy_values(node.outputs);
    copy_values(node.captures);
    std::ranges::sort(node.captures);  // they are searched by id, and the copies are numbered in another order
    for (Attribute& attribute : node.attributes) {
      if (auto* body = std::get_if<GraphId>(&attribute.data)) *body = copy_body(*body);
    }
    const NodeId copy = model_.nodes.add(std::move(node));
    if (std::ranges::binary_search(from_.fused, id)) to_.fused.push_back(copy);
    return copy;
  }

  GraphId copy_body(GraphId id) {
    Graph body = from_.program.model.graphs[id];
    for (std::vector<ValueId>* values : {&body.inputs, &body.outputs, &body.initializers}) copy_values(*values);
    for (NodeId& node : body.nodes) node = copy_node(node);
    return model_.graphs.add(std::move(body));
  }

  const Offer& from_;
  Offer to_;
  Model& model_;
  std::map<ValueId, ValueId> copies_;
};

}  // namespace

Offer extract_step(const Offer& offer, const Step& step, int number) { return StepExtractor(offer).run(step, number); }

}  // namespace fakenpu
