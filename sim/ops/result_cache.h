#pragma once

#include <cstddef>
#include <memory>

#include "sim/ops/operators.h"

namespace fakenpu {

// Operators that compute a node once for the same operands, and keep the results that were used last in `bytes_max`.
//
// It cannot hide a wrong value. Operands are the same only if all their bytes are, so one that was corrupted, or whose
// buffer was used again, is computed anew. The comparison is spared only for memory that the cache has made read-only:
// large results, and the large weights of `model`, which it moves there. Random operators, nodes with bodies and
// failures are never kept. `kernels` must outlive it.
std::unique_ptr<Operators> make_result_cache(const Operators& kernels, Model& model, std::size_t bytes_max);

}  // namespace fakenpu
