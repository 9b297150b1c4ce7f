#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scenarios/format/scenario.h"
#include "sim/ops/operators.h"

namespace fakenpu {

struct ShrinkOptions {
  // Polled between attempts, for a time limit or Ctrl-C. The best scenario so far is then the result.
  std::function<bool()> should_stop = [] { return false; };
  // If set, it takes the place of `still_fails`: it gets up to `batch` candidates, may try them in parallel, and
  // returns the lowest index of one that still fails. The result does not depend on `batch`.
  std::function<std::optional<std::size_t>(std::span<const Scenario>)> first_failing;
  std::size_t batch = 1;
};

struct Shrunk {
  Scenario scenario;
  bool has_original_weights = false;
  bool stopped_early = false;
};

// True if the candidate still shows the failure.
using StillFails = std::function<bool(const Scenario&)>;

// The simplest scenario found that still fails. Every candidate is a valid scenario. Deterministic.
// It calls `operators` in this process, and no other part of the runtime under test.
Shrunk shrink(Scenario failing, const StillFails& still_fails, const Operators& operators,
              const ShrinkOptions& options = {});

// Simpler scenarios one edit away, the largest cuts first: RapidCheck's shrink step.
std::vector<Scenario> shrink_candidates(const Scenario& scenario, const Operators& operators);

// The scenario without the nodes that have these operators, or hold them in a body. What they computed becomes inputs.
// Nothing if no valid scenario is left.
std::optional<Scenario> without_operators(const Scenario& scenario, std::span<const std::string> ops,
                                          const Operators& operators);

// For a failure that may lie in a kernel: with these operators, shrinking goes by inferred shapes and seeded values.
class WithoutKernels final : public Operators {
 public:
  explicit WithoutKernels(const Operators& operators) : operators_(operators) {}

  Result<> infer(const InferCall& call) const override { return operators_.infer(call); }
  Result<> compute(const ComputeCall& /*call*/) const override {
    return std::unexpected(Error{Status::unsupported, "kernels are switched off"});
  }

 private:
  const Operators& operators_;
};

}  // namespace fakenpu
