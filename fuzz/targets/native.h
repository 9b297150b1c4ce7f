#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "fuzz/targets/target.h"

namespace fakenpu {

// Thrown by a heuristic that could give no answer, to say which property that breaks.
// Any other exception breaks `no-crash`.
struct HeuristicFailure : std::runtime_error {
  explicit HeuristicFailure(Finding cause) : std::runtime_error(cause.message), finding(std::move(cause)) {}
  Finding finding;
};

struct NamedHeuristic {
  std::string name;  // as in a scenario's `options.heuristic`
  Heuristic heuristic;
};

// Our own runtime on fake devices. A scenario that names neither a built-in heuristic nor one of `heuristics` is
// skipped. `operators` must outlive the target.
std::unique_ptr<Target> make_native_target(const Operators& operators, std::vector<NamedHeuristic> heuristics = {});

}  // namespace fakenpu
