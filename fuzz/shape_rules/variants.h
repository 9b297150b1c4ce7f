#pragma once

#include <vector>

#include "fuzz/generate/choices.h"
#include "sim/graph/model.h"

namespace fakenpu::shape_rules {

// A node with its operands, apart from any graph. An omitted operand has no value.
struct Variant {
  Node node;
  std::vector<Tensor> operands;
};

// Changes an attribute, a size, an index, a type, or the number of operands or results. The node may become invalid.
void vary(Variant& variant, generation::Choices& choices);

}  // namespace fakenpu::shape_rules
