#pragma once

#include "fuzz/generate/choices.h"
#include "scenarios/format/scenario.h"
#include "sim/ops/operators.h"

namespace fakenpu::generation {

// Deep in a network, one wrong element fades below half-precision rounding before it reaches an output. So in some
// cases this makes inner values of the model outputs too. The other cases leave a runtime free to fuse its nodes.
void draw_inner_outputs(Choices& choices, const Operators& operators, Scenario& scenario);

}  // namespace fakenpu::generation
