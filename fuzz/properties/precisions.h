#pragma once

#include <optional>

#include "fuzz/properties/evidence.h"
#include "fuzz/rounding/precision.h"

// What is known of the kernel that computed each node.
namespace fakenpu {

// By the target's traits, and by where it says that the nodes ran.
rounding::Precisions stated_precisions(const Evidence& evidence);

// The fakes have the reference's kernels. So if the runtime's CPU also gives the reference's bits for a node, that node
// must give them wherever it runs. This finds such nodes, by a run without devices that outputs every value.
// Nothing if it finds none, or if the runtime may have rewritten the graph.
std::optional<rounding::Precisions> measured_precisions(const Evidence& evidence, std::size_t run);

}  // namespace fakenpu
