#pragma once

#include "fuzz/properties/evidence.h"

// Which nodes ran on a device with `precision: float16`, going by the log.
namespace fakenpu {

// For the reference of one run. It needs only the scenario, the observation, the log and the planning of `evidence`.
HalfNodes half_nodes(const Evidence& evidence, std::size_t run);

// Whether such a device may have computed what no node of the scenario's model can be named for.
bool has_untraced_half(const Evidence& evidence);

// The nodes of the scenario's model that such a device compiled, whether or not it rounds them.
std::vector<NodeId> nodes_on_half_devices(const Evidence& evidence);

}  // namespace fakenpu
