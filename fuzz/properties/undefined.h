#pragma once

#include <string_view>

#include "fuzz/reference/reference.h"

namespace fakenpu {

bool has_nan(const Tensor& tensor);

// For each value, a node that it depends on and on which correct kernels differ, such as one that orders a NaN; or
// "none". docs/rounding.md lists them.
IdVector<ValueId, NodeId> undefined_causes(const Model& model, const Reference& reference);

// How the reason begins for which a case is skipped whose output differs behind such a node.
inline constexpr std::string_view undefined_reason = "correct kernels can differ on ";

}  // namespace fakenpu
