#pragma once

#include <cstdint>
#include <string_view>

#include "scenarios/format/scenario.h"
#include "sim/base/result.h"

namespace fakenpu {

// The values of `{shape: ..., seed: N}`: finite, and distinct as far as the type allows. Saved files depend on
// them, so they are the same on every platform and in every release.
Tensor seeded_tensor(DType dtype, const Shape& shape, std::uint64_t seed);

// A run with seeded values for each input that has no default, in shapes that are inside the bounds.
Result<Run> seeded_run(const Model& model, std::string_view bounds);

}  // namespace fakenpu
