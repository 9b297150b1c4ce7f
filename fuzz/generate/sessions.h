#pragma once

#include "fuzz/generate/features.h"

namespace fakenpu::generation {

// How the session is made and run: which runs overlap, `earlier_sessions`, `reload`, `io_binding`, and the layout of
// the devices that were drawn. The scenario already has its runs and devices.
void draw_session(Choices& choices, const Traits& traits, const GeneratorOptions& options, Scenario& scenario);

}  // namespace fakenpu::generation
