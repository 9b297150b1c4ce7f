#include "drivers_fake/profile/node_view.h"

#include <algorithm>
#include <ranges>

#include "drivers_fake/profile/attributes.h"
#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

using Choice = AttributeRule::Choice;
using Numbers = std::vector<double>;

// In any domain: com.microsoft has both, for more types.
bool is_quantise(const Node& node) { return node.op == "QuantizeLinear"; }
bool is_dequantise(const Node& node) { return node.op == "DequantizeLinear"; }

ValueId first_output(const Node& node) { return node.outputs.empty() ? ValueId() : node.outputs[0]; }

ValueId quantised_side(const Node& converter) {
  return is_quantise(converter) ? first_output(converter) : converter.input(0);
}

std::optional<Choice> stated_value(const Attribute& attribute) {
  const Attribute::Data& data = attribute.data;
  if (const auto* integer = std::get_if<std::int64_t>(&data)) return static_cast<double>(*integer);
  if (const auto* number = std::get_if<float>(&data)) return double{*number};
  if (const auto* text = std::get_if<std::string>(&data)) return *text;
  if (const auto* list = std::get_if<std::vector<std::int64_t>>(&data)) return Numbers(list->begin(), list->end());
  if (const auto* list = std::get_if<std::vector<float>>(&data)) return Numbers(list->begin(), list->end());
  if (const auto* list = std::get_if<std::vector<std::string>>(&data)) {
    std::string joined;
    for (const std::string& text : *list) joined += (joined.empty() ? "" : ",") + text;
    return joined;
  }
  return std::nullopt;
}

const Dims* dims_of(const Query& query, ValueId value) {
  return value && query.facts[value].dims ? &*query.facts[value].dims : nullptr;
}

// The defaults that ONNX gives in prose, since they depend on the inputs.
std::optional<Choice> implied_default(const Query& query, const Node& node, std::string_view name) {
  const Dims* data = dims_of(query, node.input(0));
  if (data == nullptr) return std::nullopt;
  const std::size_t spatial = data->size() - std::min<std::size_t>(data->size(), 2);
  if (name == "strides" || name == "dilations") return Numbers(spatial, 1);
  if (name == "output_padding") return Numbers(spatial, 0);
  if (name == "pads" && node.op != "Pad") return Numbers(2 * spatial, 0);
  Numbers list;
  if (name == "perm") {
    for (std::size_t axis = data->size(); axis > 0; --axis) list.push_back(static_cast<double>(axis - 1));
    return list;
  }
  const Dims* weights = dims_of(query, node.input(node.op == "QLinearConv" ? 3 : 1));
  if (name != "kernel_shape" || weights == nullptr) return std::nullopt;
  for (std::size_t axis = 2; axis < weights->size(); ++axis) {
    if (!(*weights)[axis].is_fixed()) return std::nullopt;
    list.push_back(static_cast<double>((*weights)[axis].min));
  }
  return list;
}

std::optional<Choice> default_value(const Query& query, const Node& node, std::string_view name) {
  if (!node.domain.empty()) return std::nullopt;
  if (auto value = attribute_default(node.op, name, query.model.opset(""))) return value;
  return implied_default(query, node, name);
}

}  // namespace

const Node* GraphIndex::producer(ValueId value) {
  if (producers_.empty()) producers_ = producers(query_.model);
  return producers_[value] ? &query_.model.nodes[producers_[value]] : nullptr;
}

NodeId GraphIndex::operator_of(NodeId node) { return group_of(node).op ? group_of(node).op : node; }

std::vector<NodeId> GraphIndex::writers(ValueId value) {
  if (query_.facts[value].constant || producer(value) == nullptr) return {};
  return {operator_of(producers_[value])};
}

std::vector<NodeId> GraphIndex::readers(ValueId value) {
  if (readers_.empty()) {
    readers_.resize(query_.model.values.size());
    for (const NodeId id : nested_nodes(query_.model)) {
      for (const ValueId input : query_.model.nodes[id].inputs) {
        if (input) readers_[input].push_back(operator_of(id));
      }
    }
    for (std::vector<NodeId>& nodes : readers_) {
      std::ranges::sort(nodes);
      nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    }
  }
  return readers_[value];
}

GraphIndex::Group GraphIndex::group_of(NodeId node) {
  if (query_.quantised_groups.empty()) return {};
  if (groups_.empty()) index_groups();
  return groups_[node];
}

const Node* GraphIndex::converter(ValueId value) {
  if (groups_.empty()) index_groups();
  return converters_[value];
}

void GraphIndex::index_groups() {
  const Model& model = query_.model;
  groups_.resize(model.nodes.size());
  converters_.resize(model.values.size());
  for (const std::vector<NodeId>& members : query_.quantised_groups) {
    const auto op = std::ranges::find_if(members, [&](NodeId id) { return !is_dequantise(model.nodes[id]); });
    if (op == members.end()) continue;
    const Group group{*op, op + 1 != members.end() && !is_quantise(model.nodes[op[1]])};
    for (const NodeId id : std::views::reverse(members)) {
      groups_[id] = group;
      const Node& member = model.nodes[id];
      const ValueId result = first_output(member);
      if (id == group.op || !result || !member.input(0)) continue;
      if (is_dequantise(member)) {
        converters_[result] = &member;
      } else {
        converters_[member.input(0)] = is_quantise(member) ? &member : converters_[result];
      }
    }
  }
}

OperandView NodeView::operand(ValueId value) const {
  if (!value) return {};
  if (const Node* converter = group.op ? index.converter(value) : nullptr)
    return {quantised_side(*converter), converter};
  const bool is_own = (is_quantise(node) || is_dequantise(node)) && quantised_side(node) == value;
  return {value, is_own ? &node : nullptr};
}

bool NodeView::is_constant(const OperandView& operand) const {
  const auto constant = [&](ValueId value) { return !value || query.facts[value].constant; };
  return constant(operand.value) &&
         (operand.converter == nullptr || std::ranges::all_of(operand.converter->inputs, constant));
}

std::optional<Choice> NodeView::attribute(std::string_view name) const {
  const auto stated = std::ranges::find(node.attributes, name, &Attribute::name);
  return stated == node.attributes.end() ? default_value(query, node, name) : stated_value(*stated);
}

}  // namespace fakenpu
