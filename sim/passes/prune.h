#pragma once

#include "sim/graph/model.h"

namespace fakenpu {

// Takes the nodes that no output needs off their graphs' lists, and links captures again.
void prune(Model& model);

// Takes out each Dropout that only passes its input on, and points its readers at that input.
void bypass_dropouts(Model& model);

}  // namespace fakenpu
