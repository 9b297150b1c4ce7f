#pragma once

#include <cstdint>

#include "sim/graph/model.h"

namespace fakenpu::rounding {

// What is known of the kernel that computes a node.
enum class Precision : std::uint8_t {
  same_bits,  // on the reference's operands it gives the reference's bits; on others it is as `own_type`
  own_type,   // it works in the type of its tensors, or in float32
  half,       // it may also hold float32 tensors in float16
};

using Precisions = IdVector<NodeId, Precision>;

}  // namespace fakenpu::rounding
