#pragma once

#include "fuzz/shape_rules/inference.h"

namespace fakenpu::shape_rules {

// A range that is too wide gives right results, but keeps nodes off static and bounded devices. So the rule is asked
// again about fixed sizes, and what it said about the ranges must be just what those answers span. The node must be
// valid for some of those sizes.
Check check_tightness(const Inference& inference);

}  // namespace fakenpu::shape_rules
