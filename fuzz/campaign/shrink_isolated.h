#pragma once

#include "fuzz/campaign/harness.h"
#include "fuzz/campaign/messages.h"
#include "support/process/clock.h"

namespace fakenpu {

// True if both have one property, rule and known fault.
bool same_cause(const Finding& a, const Finding& b);

// The simplest scenario that shows the same cause, which may be a crash, a hang or a memory blow-up. Once
// `is_over(deadline)`, the best so far is the result. `slowest_seconds` is the longest that a healthy case is known
// to take, a heuristic's start aside: the candidates for a hang get a few times that.
ShrunkFinding shrink_isolated(const Scenario& failing, const Finding& finding, const Harness& harness,
                              const CheckOptions& options = {}, double deadline = never, double slowest_seconds = 0);

}  // namespace fakenpu
