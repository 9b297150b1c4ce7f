#pragma once

#include <span>
#include <string_view>

#include "sim/graph/facts.h"

namespace fakenpu {

// The type and the sizes that the model states for a value. Named sizes are left open.
Facts declared_facts(const Value& value);

// What is known of the dimension that the model gives this name, in the first of the node's operands that has it.
Dim dim_named(std::string_view symbol, const Model& model, const Node& node, std::span<const Facts* const> operands);

// False if the type is unknown, or that of a container's items.
bool has_whole_type(const Value& value);

// A Loop whose state starts as an optional gives the bare item if its body declares such a type for that state.
inline bool declares_no_optional(const Value& value) {
  return value.dtype != DType::optional && value.dtype != DType::undefined;
}

// An Optional with no operand states its type in an attribute, which a `Model` keeps as the declared type of its
// output. This is the type of the item that it lacks, or null for any other node.
const Value* type_of_empty_optional(const Model& model, const Node& node);

}  // namespace fakenpu
