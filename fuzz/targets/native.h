#pragma once

#include <functional>
#include <memory>
#include <optional>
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

// A real driver in the place of the scenario's device of this name. The profile must state the same DeviceInfo.
struct SubstituteDriver {
  std::string device;
  std::function<std::unique_ptr<Driver>()> make;
  std::optional<Tolerance> tolerance;
};

// Our own runtime on fake devices. A scenario that names neither a built-in heuristic nor one of `heuristics` is
// skipped. `operators` must outlive the target.
std::unique_ptr<Target> make_native_target(const Operators& operators, std::vector<NamedHeuristic> heuristics = {},
                                           std::optional<SubstituteDriver> substitute = {});

}  // namespace fakenpu
