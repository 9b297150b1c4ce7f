#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "scenarios/format/scenario.h"

// Root causes that break the same rule are told apart by the operators that they need.
namespace fakenpu {

// What a scenario has, or what a root cause needs.
struct Footprint {
  std::vector<std::string> operators;  // sorted. A cause that needs none in particular can explain any scenario.
  std::size_t nodes = 0;
};

Footprint footprint_of(const Scenario& scenario);

// True if the scenario has all the operators that the cause needs, and several nodes if it needs several.
bool can_explain(const Footprint& cause, const Footprint& scenario);

enum class SwapResult : std::uint8_t {
  fails,     // in the same way
  passes,    // though a device executed the new operator
  untested,  // it is invalid, or no device executed the new operator
};

// Checks a scenario in which `op` has taken the place of another operator.
using TrySwap = std::function<SwapResult(const Scenario& scenario, const std::string& op)>;

// What the failure of a fully shrunk scenario needs. The shrinker has already replaced every operator that it could
// by a plain one, such as Relu or Add. A plain one is needed unless the failure stays with others in its place.
Footprint needs_of(const Scenario& shrunk, std::span<const Footprint> other_causes, const TrySwap& try_swap);

// False if a simpler candidate could fail through another cause, or no longer says which operator a device corrupts.
bool keeps_its_cause(const Scenario& candidate, const Scenario& original, std::span<const Footprint> other_causes);

}  // namespace fakenpu
