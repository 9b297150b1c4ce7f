#pragma once

#include <vector>

#include "fuzz/generate/features.h"

namespace fakenpu::generation {

// Runs for a user's model, with new values in shapes inside and just past its bounds. An input whose values the
// user's own runs spell out stays as it is, and other integer inputs keep to the values that they had.
std::vector<Run> draw_runs_around(Choices& choices, const Features& features, const Scenario& given,
                                  const Operators& operators);

}  // namespace fakenpu::generation
