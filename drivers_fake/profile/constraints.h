#pragma once

#include <optional>

#include "drivers_fake/profile/node_view.h"
#include "drivers_fake/profile/profile.h"

namespace fakenpu {

// The first of an operator's constraints that the node breaks.
std::optional<Refusal> check_constraints(const Constraints& constraints, const NodeView& view);

// A refusal unless the value's shape is as static or as bounded as asked.
std::optional<Refusal> check_shapes(Shapes shapes, const Query& query, ValueId value);

// `"x" is float32[1,?]`, as reasons begin.
std::string describe(const Query& query, ValueId value);

}  // namespace fakenpu
