#pragma once

#include <vector>

#include "fuzz/generate/features.h"

namespace fakenpu::generation {

// The faults of one device, which may be none.
std::vector<Fault> draw_faults(Choices& choices, const Features& features, const Model& model, bool users_model);

// Lets some runs overlap, and puts a session before the one that is judged. The scenario has its runs and devices.
void draw_sessions(Choices& choices, const Features& features, Scenario& scenario);

}  // namespace fakenpu::generation
