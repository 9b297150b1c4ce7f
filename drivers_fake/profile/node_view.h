#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "drivers_fake/profile/profile.h"

namespace fakenpu {

// Who writes and reads each value, and the quantised groups. Most queries need neither, so each is worked out on first
// use.
class GraphIndex {
 public:
  struct Group {
    NodeId op;  // "none" for a node that is in no group
    bool has_activation = false;
  };

  explicit GraphIndex(const Query& query) : query_(query) {}

  const Node* producer(ValueId value);
  // A quantised group counts as its operator.
  std::vector<NodeId> writers(ValueId value);
  std::vector<NodeId> readers(ValueId value);
  Group group_of(NodeId node);
  // For a value inside a group, the DequantizeLinear that makes it or the QuantizeLinear that it is bound for.
  const Node* converter(ValueId value);

  // The answers so far. A query lists a node after those that feed it; any that is still to come counts as claimed.
  void note_refusal(NodeId node) { refused_.insert(node); }
  bool is_claimed(NodeId node) const { return !refused_.contains(node); }

 private:
  void index_groups();
  NodeId operator_of(NodeId node);

  const Query& query_;
  IdVector<ValueId, NodeId> producers_;
  IdVector<ValueId, std::vector<NodeId>> readers_;
  IdVector<NodeId, Group> groups_;
  IdVector<ValueId, const Node*> converters_;
  std::set<NodeId> refused_;
};

// An input or output as a device sees it. In a quantised group, that is the quantised tensor.
struct OperandView {
  ValueId value;
  const Node* converter = nullptr;  // the QuantizeLinear or DequantizeLinear that has its scale and zero point
};

// A node, on its own or as part of a quantised group.
struct NodeView {
  const Query& query;
  GraphIndex& index;
  const Node& node;
  GraphIndex::Group group;
  bool host_cpu = true;  // whether the runtime may leave nodes to its own CPU

  OperandView operand(ValueId value) const;
  bool is_constant(const OperandView& operand) const;
  // What the node states, or else ONNX's default. Nothing for a tensor or a graph, or if there is no default.
  std::optional<AttributeRule::Choice> attribute(std::string_view name) const;
};

// ONNX keeps fractions as float32, so a profile's 0.1 must equal a model's 0.1f.
inline bool same_number(double a, double b) {
  return a == b || static_cast<float>(a) == b || a == static_cast<float>(b);
}

}  // namespace fakenpu
