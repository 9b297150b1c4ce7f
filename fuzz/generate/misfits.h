#pragma once

#include "fuzz/generate/choices.h"
#include "fuzz/targets/traits.h"

namespace fakenpu::generation {

// Makes one run of a scenario contradict its model.
void draw_misfit(Choices& choices, const Traits& traits, Scenario& scenario);

}  // namespace fakenpu::generation
