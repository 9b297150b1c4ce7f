#pragma once

#include <optional>

#include "sim/ops/operators.h"

namespace fakenpu {

// The operators that only put values into sequences and optionals, or take them out. ONNX Runtime's C API cannot
// make an empty container, and would copy every item on each call. Nothing for any other node.
std::optional<Result<>> compute_on_containers(const ComputeCall& call);

}  // namespace fakenpu
