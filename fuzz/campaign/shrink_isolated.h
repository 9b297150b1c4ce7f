#pragma once

#include "fuzz/campaign/clock.h"
#include "fuzz/campaign/harness.h"
#include "fuzz/shrink/shrinker.h"

namespace fakenpu {

// True if both have one property, rule and known fault.
bool same_cause(const Finding& a, const Finding& b);

struct ShrunkFinding {
  Shrunk shrunk;    // its scenario has a FindingNote
  Finding finding;  // as that scenario shows it
  // False if the scenario did not fail again in a fresh process. It is then left as it was.
  bool recurs = true;
};

// The simplest scenario that shows the same cause, which may be a crash, a hang or a memory blow-up. The shrinker
// itself runs in a worker, since it calls kernels. Once `is_over(deadline)`, the best so far is the result.
// `slowest_seconds`, the longest that a healthy case is known to take, speeds up the shrinking of a hang.
ShrunkFinding shrink_isolated(const Scenario& failing, const Finding& finding, const Harness& harness,
                              const CheckOptions& options = {}, double deadline = never, double slowest_seconds = 0);

}  // namespace fakenpu
