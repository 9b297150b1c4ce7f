#pragma once

#include <functional>

#include "fuzz/campaign/limits.h"
#include "fuzz/campaign/messages.h"

namespace fakenpu {

// Shrinks from the first argument on. It sends each improvement at once, as an encoded ShrunkFinding, so that this
// outlives a crash of the shrinker or a Ctrl-C.
using ShrinkAndSend = std::function<void(const ShrunkFinding&, const Operators&, process::Link&)>;

// The last that `shrink_and_send` sends, or `start`. It runs in a worker, since the shrinker calls kernels and the
// fault may be in one. If that worker crashes or hangs, another goes on without kernels.
ShrunkFinding shrink_in_worker(ShrunkFinding start, const ShrinkAndSend& shrink_and_send, const Operators& operators,
                               double deadline);

}  // namespace fakenpu
