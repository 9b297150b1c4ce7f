#pragma once

#include <vector>

#include "fuzz/generate/features.h"

namespace fakenpu::generation {

// The faults of one device, which may be none.
std::vector<Fault> draw_faults(Choices& choices, const Features& features, const Model& model, bool users_model);

}  // namespace fakenpu::generation
