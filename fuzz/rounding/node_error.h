#pragma once

#include "fuzz/rounding/floats.h"
#include "fuzz/rounding/noise.h"
#include "sim/ops/operators.h"

namespace fakenpu::rounding {

// Computes a node, and adds errors somewhat larger than those of a correct kernel that works in `format`.
// Returns whether the node rounds at all on these operands. No operand may be of a narrow type.
Result<bool> compute_with_errors(const ComputeCall& call, const Operators& kernels, const Format& format, Noise& noise);

// The call, with other tensors as operands. An absent tensor stands for an omitted operand.
Result<> compute_on(const ComputeCall& call, std::span<const Tensor> operands, std::span<Tensor> outputs,
                    const Operators& kernels);

}  // namespace fakenpu::rounding
