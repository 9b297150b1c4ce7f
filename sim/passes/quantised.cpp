#include "sim/passes/quantised.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <string_view>

#include "sim/graph/walk.h"
#include "sim/ops/traits.h"
#include "sim/passes/scopes.h"

namespace fakenpu {
namespace {

// In any domain: com.microsoft has both, for more types.
bool quantises(const Node& node) { return node.op == "QuantizeLinear"; }
bool dequantises(const Node& node) { return node.op == "DequantizeLinear"; }

// These give indices or truth values, so no QuantizeLinear can follow.
bool ends_a_group(const Node& node) {
  constexpr std::string_view ops[] = {"ArgMax", "ArgMin", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"};
  return node.domain.empty() && std::ranges::contains(ops, node.op);
}

struct Interval {
  float min = 0;
  float max = 0;
};

std::optional<Interval> range_of(DType dtype) {
  if (dtype == DType::uint8) return Interval{0, 255};
  if (dtype == DType::int8) return Interval{-128, 127};
  if (dtype == DType::uint16) return Interval{0, 65535};
  if (dtype == DType::int16) return Interval{-32768, 32767};
  return std::nullopt;
}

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
        if (node.is("Relu") || node.is("Clip")) activations_[node.input(0)] = id;
      }
    }
  }

  std::vector<std::vector<NodeId>> run() {
    std::vector<std::vector<NodeId>> groups;
    for (const GraphId graph : planned_graphs(model_)) {
      std::vector<NodeId> with_copies;
      for (const NodeId id : model_.graphs[graph].nodes) {
        if (const std::vector<NodeId> closing = closing_nodes(id); !closing.empty() || is_whole_as_it_is(id)) {
          std::vector<NodeId> group = take_dequantisers(id, with_copies);
          if (!group.empty()) {
            group.push_back(id);
            group.append_range(closing);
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

  bool is_whole_as_it_is(NodeId id) const {
    const Node& node = model_.nodes[id];
    return ends_a_group(node) && std::ranges::all_of(node.inputs, [&](ValueId value) {
             const NodeId source = value ? producer_[value] : NodeId();
             return source && dequantises(model_.nodes[source]) && graph_of_[source] == graph_of_[id];
           });
  }

  // What follows the operator in its group: QuantizeLinear nodes, perhaps behind a redundant Relu or Clip.
  std::vector<NodeId> closing_nodes(NodeId id) {
    const Node& node = model_.nodes[id];
    if (quantises(node) || dequantises(node) || reads_only_shapes(node) || !bodies(node).empty()) return {};
    const ValueId result = node.outputs.size() == 1 ? node.outputs[0] : ValueId();
    if (!result || reads_[result] != 1 || !activations_.contains(result)) return closing_quantisers(id);
    const NodeId activation = activations_.at(result);
    const std::vector<NodeId> quantisers = closing_quantisers(activation);
    if (graph_of_[activation] != graph_of_[id] || quantisers.size() != 1) return {};
    if (!is_redundant(model_.nodes[activation], model_.nodes[quantisers[0]])) return {};
    return {activation, quantisers[0]};
  }

  // The operand, if it is one number that the model stores. Groups form before anything is folded.
  Tensor stored_scalar(ValueId value) const {
    if (!value || value.index() >= producer_.size()) return {};
    Tensor tensor = model_.values[value].initializer;
    if (producer_[value] && model_.nodes[producer_[value]].is("Constant")) {
      const Node& constant = model_.nodes[producer_[value]];
      const auto* number = constant.attribute<float>("value_float");
      tensor = number != nullptr ? Tensor::of_numbers(DType::float32, {}, {*number})
                                 : constant.attribute_or("value", Tensor());
    }
    return tensor && tensor.rank() == 0 && (is_float(tensor.dtype()) || is_integer(tensor.dtype())) ? tensor : Tensor();
  }

  std::optional<float> stored_or(ValueId value, float omitted) const {
    if (!value) return omitted;
    const Tensor tensor = stored_scalar(value);
    return tensor ? std::optional(static_cast<float>(tensor.number(0))) : std::nullopt;
  }

  // Whether the QuantizeLinear saturates wherever the Relu or Clip would clamp.
  bool is_redundant(const Node& activation, const Node& quantiser) const {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const auto low = activation.is("Relu") ? std::optional(0.0F)
                                           : stored_or(activation.input(1), activation.attribute_or("min", -infinity));
    const auto high = stored_or(activation.input(2), activation.attribute_or("max", infinity));
    const auto scale = stored_or(quantiser.input(1), 1);
    const auto zero = stored_or(quantiser.input(2), 0);
    const auto stated = static_cast<DType>(quantiser.attribute_or<std::int64_t>("output_dtype", 0));
    const auto range = range_of(quantiser.input(2)           ? stored_scalar(quantiser.input(2)).dtype()
                                : stated == DType::undefined ? DType::uint8
                                                             : stated);
    return low && high && scale && zero && range && *scale > 0 && std::rint(*low / *scale) + *zero <= range->min &&
           std::rint(*high / *scale) + *zero >= range->max;
  }

  // The readers of a node if they all quantise, else nothing.
  std::vector<NodeId> closing_quantisers(NodeId id) {
    const Node& node = model_.nodes[id];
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
  std::map<ValueId, NodeId> activations_;  // a Relu or Clip, by its input
};

}  // namespace

std::vector<std::vector<NodeId>> form_quantised_groups(Model& model) {
  if (std::ranges::none_of(model.nodes, dequantises)) return {};
  return GroupFinder(model).run();
}

}  // namespace fakenpu
