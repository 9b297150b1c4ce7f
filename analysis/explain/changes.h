#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/explain/analysis.h"

// What a user could change to remove a cause.
namespace fakenpu::explainer {

// Lifts the rule from the profile, and says so in words: "support Sum on nnapi". Nothing if it is no rule of a profile.
std::optional<std::string> relax(const RootCause& cause, Profile& profile);

// The scenario's bounds, with every dimension of these inputs fixed or bounded as `wanted`. A dimension that has a
// bound is fixed there; any other takes a usual size, and `guess` counts through the tries at one.
inline constexpr int size_guesses = 3;
std::string narrowed_bounds(const Scenario& scenario, const Program& program, std::span<const ValueId> inputs,
                            Shapes wanted, int guess);

}  // namespace fakenpu::explainer
