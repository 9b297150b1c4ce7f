#pragma once

#include "fuzz/reference/reference.h"

namespace fakenpu {

bool has_nan(const Tensor& tensor);

// Whether a value depends on a node on which correct kernels differ, such as one that orders a NaN. docs/rounding.md
// lists them.
bool rests_on_undefined(ValueId value, const Model& model, const Reference& reference);

}  // namespace fakenpu
