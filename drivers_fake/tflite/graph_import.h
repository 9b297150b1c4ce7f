#pragma once

#include <optional>
#include <span>
#include <vector>

#include "drivers_fake/tflite/abi.h"
#include "sim/driver/driver.h"
#include "sim/partition/plan.h"
#include "sim/passes/program.h"

namespace fakenpu::tflite {

struct NodeOrigin {
  int index = 0;   // in the interpreter
  abi::Node node;  // its arrays stay the interpreter's
  abi::Registration kernel;
  std::optional<Refusal> obstacle;  // why no profile can have it
  bool expands_weights = false;     // those that the file holds sparse, in float16 or quantised
};

// A subgraph's nodes that no other delegate has, under TFLite's names. A value's id is its tensor's index.
// Operands that are no data for a device are left out: constant indices, sparse weights and a kernel's own variables.
struct Subgraph {
  Program program;
  IdVector<NodeId, NodeOrigin> origins;
  std::vector<NodeId> node_at;  // by the interpreter's index
};

// With `has_fixed_shapes`, the interpreter has worked out every shape. Otherwise only those of the file are known.
Subgraph import_subgraph(abi::Context& context, bool has_fixed_shapes);

// The partitions that the interpreter would make of these nodes.
std::span<const abi::Partition> preview_partitions(abi::Context& context, std::span<const int> nodes);

// With the boundary that the interpreter gave it.
Step step_of(const Subgraph& subgraph, const abi::Partition& partition);

// Whether the context is a branch of IF or a part of WHILE. `known` gathers their indices from call to call, since the
// interpreter does not say, and asks about subgraphs one by one.
bool is_body(abi::Context& context, std::vector<int>& known);

}  // namespace fakenpu::tflite
