#pragma once

#include "fuzz/generate/choices.h"
#include "fuzz/targets/traits.h"

namespace fakenpu::generation {

// At times says less about the inputs of a finished model, or writes its bounds in another way. Every run that was
// valid stays so.
void vary_declarations(Choices& choices, const Traits& traits, Scenario& scenario);

}  // namespace fakenpu::generation
