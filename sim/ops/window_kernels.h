#pragma once

#include "sim/ops/builtin.h"

// Convolution and pooling of small tensors. These work out sizes by themselves, so that they check the shape rules.
// Whatever is malformed, or is computed differently by different runtimes, is left to a foreign kernel.
namespace fakenpu::ops {

Result<> conv_kernel(const ComputeCall& call);
// These two also serve the global pools.
Result<> max_pool_kernel(const ComputeCall& call);
Result<> average_pool_kernel(const ComputeCall& call);

}  // namespace fakenpu::ops
