#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "fuzz/known_faults/list.h"

namespace fakenpu {

// Those that known_faults.yaml names.
std::span<const Trigger> ort_triggers();

using NodeTest = bool (*)(const Node&);

bool is_pad_with_axes(const Node& node);
bool may_cast_to_bool(const Node& node);
bool has_default_perm(const Node& node);
bool has_blocked_scales(const Node& node);
bool is_half_quantize(const Model& model, const Node& node);
// For the nodes of this model that ONNX Runtime may replace by their functions.
NodeTest inlining_test(const Model& model);
bool counts_padding(const Node& node);

struct NodeOperand {
  NodeId node;
  std::size_t position = 0;
};

// The constant scales and sizes of Resize nodes that are also an output of a graph, or that a body captures.
std::vector<NodeOperand> shared_resize_targets(const Model& model);

// Each Size of a Shape, or of a list that is computed from one.
std::vector<NodeId> sizes_of_shapes(const Model& model);

// The bodies of Loops that have their first input among their outputs.
std::vector<GraphId> bodies_returning_iteration_number(const Model& model);

}  // namespace fakenpu
