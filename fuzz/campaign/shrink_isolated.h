#pragma once

#include <vector>

#include "fuzz/campaign/harness.h"
#include "fuzz/campaign/messages.h"
#include "support/process/clock.h"

namespace fakenpu {

// True if both have one property, rule and known fault. All hangs count as one rule.
bool same_rule(const Finding& a, const Finding& b);

// The simplest scenario that shows the same cause, which may be a crash, a hang or too much memory. Once
// `is_over(deadline)`, the best so far is the result. `slowest_seconds` is the longest that a healthy case is known
// to take, a heuristic's start aside: the candidates for a hang get a few times that.
// A campaign gives `other_causes`, those that it knows for the rule. The result then keeps clear of them, and has
// `needs`.
ShrunkFinding shrink_isolated(const Scenario& failing, const Finding& finding, const Harness& harness,
                              const CheckOptions& options = {}, double deadline = never, double slowest_seconds = 0,
                              const std::vector<Footprint>* other_causes = nullptr);

}  // namespace fakenpu
