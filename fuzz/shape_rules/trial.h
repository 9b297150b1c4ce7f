#pragma once

#include <span>

#include "fuzz/shape_rules/inference.h"
#include "fuzz/shape_rules/variants.h"

namespace fakenpu::shape_rules {

// A generated graph is valid, and shows a rule only some of the forms of its operator. So the rule is also asked about
// variants of a node that gave these `results`, and about vaguer facts of the operands. The kernel says what is right:
// the rule must cover what it computes, tightly, and refuse what it refuses. The same node gets the same variants.
Check try_variants(const Operators& operators, const Model& model, const Variant& original,
                   std::span<const Tensor> results, int count);

}  // namespace fakenpu::shape_rules
