#pragma once

#include <memory>

#include "fuzz/targets/target.h"

namespace fakenpu {

// Stands in for a user's provider: it holds every float in half precision, and also sums the terms of a MatMul so.
// If the first device has a `corrupt` fault, the fault's `call` picks the node that gives a wrong value.
std::unique_ptr<Target> make_half_target(Traits traits, const Operators& operators);

}  // namespace fakenpu
