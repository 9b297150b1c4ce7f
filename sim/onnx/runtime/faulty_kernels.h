#pragma once

#include <optional>

#include "sim/ops/operators.h"

namespace fakenpu {

// Computes a node that one of ONNX Runtime's kernels may get wrong (docs/findings.md), from calls that `kernels` get
// right. Nothing for any other node.
std::optional<Result<>> compute_round_faulty_kernel(const ComputeCall& call, const Operators& kernels);

}  // namespace fakenpu
