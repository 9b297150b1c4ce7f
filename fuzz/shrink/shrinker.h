#pragma once

#include <functional>
#include <vector>

#include "scenarios/format/scenario.h"
#include "sim/ops/operators.h"

namespace fakenpu {

struct ShrinkOptions {
  // Polled between attempts, for a time limit or Ctrl-C. The best scenario so far is then the result.
  std::function<bool()> should_stop = [] { return false; };
};

struct Shrunk {
  Scenario scenario;
  bool has_original_weights = false;
  bool stopped_early = false;
};

// True if the candidate still shows the failure.
using StillFails = std::function<bool(const Scenario&)>;

// The simplest scenario found that still fails. Every candidate is a valid scenario. Deterministic.
Shrunk shrink(Scenario failing, const StillFails& still_fails, const Operators& operators,
              const ShrinkOptions& options = {});

// Simpler scenarios one edit away, boldest first: RapidCheck's shrink step.
std::vector<Scenario> shrink_candidates(const Scenario& scenario, const Operators& operators);

}  // namespace fakenpu
