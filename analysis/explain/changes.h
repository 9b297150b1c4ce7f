#pragma once

#include <optional>
#include <string>

#include "analysis/explain/analysis.h"

// What a maker of a device could change to remove a cause.
namespace fakenpu::explainer {

// Lifts the rule from the profile, and says so in words: "support Sum on nnapi". Nothing if it is no rule of a profile.
std::optional<std::string> relax(const RootCause& cause, Profile& profile);

}  // namespace fakenpu::explainer
