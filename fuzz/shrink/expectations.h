#pragma once

#include "fuzz/shrink/annotated.h"

namespace fakenpu::shrinker {

// Whether each expectation that `after` still has is about the same thing as in `before`. Any expectation can be
// missed by taking away its node, its device or the inputs that it was written for, and such a miss shows nothing.
bool expectations_keep_their_meaning(const Annotated& before, const Annotated& after);

}  // namespace fakenpu::shrinker
