#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/graph/facts.h"

// Single nodes in the corners that whole generated graphs avoid: empty tensors, extreme indices, old opsets, and
// operands that are plainly wrong.
namespace fakenpu::tests {

struct NodeCase {
  Model model;                 // of one node
  std::vector<Tensor> inputs;  // absent where an operand is omitted

  const Node& node() const { return model.nodes[NodeId(0)]; }
};

NodeCase random_node(std::uint64_t seed);

// Facts that are true of the inputs, but may say less: ranges, shared symbols, no rank or no type.
std::vector<Facts> blurred_inputs(const NodeCase& drawn, std::uint64_t seed, Symbols& symbols,
                                  std::vector<std::int64_t>& symbol_values);

std::string to_string(const NodeCase& drawn);

}  // namespace fakenpu::tests
