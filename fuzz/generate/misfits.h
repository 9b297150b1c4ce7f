#pragma once

#include "fuzz/generate/choices.h"
#include "scenarios/format/scenario.h"

namespace fakenpu::generation {

// Makes one run of a scenario contradict its model.
void draw_misfit(Choices& choices, Scenario& scenario);

}  // namespace fakenpu::generation
