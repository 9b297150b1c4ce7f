#pragma once

#include <vector>

#include "sim/graph/model.h"

namespace fakenpu {

// A quantised group is an operator, the DequantizeLinear nodes that feed it, and the QuantizeLinear nodes that are
// its only readers. A Relu or Clip may stand before the QuantizeLinear, if that saturates at the same values anyway.
// ArgMax, ArgMin and comparisons need no QuantizeLinear, if all their inputs are dequantised.
// A DequantizeLinear that is also needed elsewhere is copied, under the same label, so that groups are disjoint and
// nothing leaves one half way.
std::vector<std::vector<NodeId>> form_quantised_groups(Model& model);

}  // namespace fakenpu
