#pragma once

#include "fuzz/generate/recipe.h"

namespace fakenpu::generation {

// Makes a quantised group of the last node, as far as `room` further nodes allow. Gives the node's new place.
NodeId quantise_last_node(const Site& site, int room);

}  // namespace fakenpu::generation
