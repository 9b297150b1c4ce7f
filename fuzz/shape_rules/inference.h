#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sim/ops/operators.h"

namespace fakenpu::shape_rules {

// One question to a shape rule, and its answer. An omitted operand or result is null.
struct Inference {
  const Operators& operators;
  const Model& model;
  const Node& node;
  SmallVector<const Facts*, 4> operands;
  SmallVector<const Facts*, 2> results;

  const Facts* operand(std::size_t i) const { return i < operands.size() ? operands[i] : nullptr; }
};

struct Flaw {
  std::string_view kind;
  std::string what;  // goes after the name of the node
};

using Check = std::optional<Flaw>;

}  // namespace fakenpu::shape_rules
