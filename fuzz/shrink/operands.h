#pragma once

#include "fuzz/shrink/annotated.h"

namespace fakenpu::shrinker {

// ONNX states many rules for operands only in prose ("B: a 1-D tensor of size M"), and neither its shape inference nor
// every kernel enforces them. So a node's operands must keep the form that they have in a node of `before` with the
// same operator: the same ranks, no larger sizes, and equal sizes wherever those were equal. If no kernel
// has computed the node, they must not change at all.
bool operands_keep_their_form(const Annotated& before, const Annotated& after);

}  // namespace fakenpu::shrinker
