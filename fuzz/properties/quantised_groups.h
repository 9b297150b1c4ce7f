#pragma once

#include "sim/graph/model.h"

// Finds quantised groups in a model as it was given, by other means than the runtime's pass.
namespace fakenpu {

// What follows an operator in its group, apart from the QuantizeLinear nodes.
struct GroupTail {
  bool is_group = false;
  const Node* activation = nullptr;  // a Relu or Clip
  bool is_quantised_next = true;     // or else the operator gives no floats, and ends the group
};

// Such an operator ends its group, with no QuantizeLinear.
bool gives_no_floats(const Node& node);

// Whether every level of 8 or 16 bits can still come out of the QuantizeLinear, for all that the Relu or Clip clamps.
bool changes_no_level(const Model& model, const Node& activation, const Node& quantiser);

// Whether a DequantizeLinear of the same graph makes the value. `source` is `producers(model)`.
bool is_dequantised(const Model& model, const Graph& graph, const IdVector<ValueId, NodeId>& source, ValueId value);

// The group that has this node as its operator. It takes time in proportion to the graph.
GroupTail group_round(const Model& model, const Graph& graph, const IdVector<ValueId, NodeId>& source,
                      const Node& node);

}  // namespace fakenpu
