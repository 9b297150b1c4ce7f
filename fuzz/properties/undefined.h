#pragma once

#include "fuzz/reference/reference.h"

namespace fakenpu {

bool has_nan(const Tensor& tensor);

// Whether a value depends on a node for whose operands ONNX defines no result: it orders a NaN, or makes an integer of
// a number that does not fit. Correct kernels differ there.
bool rests_on_undefined(ValueId value, const Model& model, const Reference& reference);

}  // namespace fakenpu
