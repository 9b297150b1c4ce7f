#pragma once

#include <cstddef>
#include <memory>

#include "sim/ops/operators.h"

namespace fakenpu {

// Operators that compute a node once for the same operands, and keep the results that were used last in `bytes_max`.
//
// Operands are the same only if all their bytes are. The cache holds its own copy of each, so one that was corrupted,
// or whose buffer was used again, is computed anew. It knows by their address only the tensors that it gave out itself
// and the weights of `model`, which nobody may write to. `kernels` must outlive it.
std::unique_ptr<Operators> make_result_cache(const Operators& kernels, const Model& model, std::size_t bytes_max);

}  // namespace fakenpu
