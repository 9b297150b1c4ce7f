#pragma once

#include "fuzz/generate/features.h"

namespace fakenpu::generation {

// Gives a scenario that has its model and runs its devices, their faults, the heuristic and the runtime's switches.
void draw_devices(Choices& choices, const Features& features, const GeneratorOptions& options, Scenario& scenario);

}  // namespace fakenpu::generation
