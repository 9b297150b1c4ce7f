#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "sim/graph/model.h"

// What passes and devices need to know of an operator, whether or not it is built in.
namespace fakenpu {

// The result depends on the shapes of the inputs alone: Shape, Size and the prior boxes.
// Their kernels never touch the elements, so they also accept tensors without storage.
bool reads_only_shapes(const Node& node);

// Two runs on equal inputs may differ. True of a Dropout that is given a `training_mode`.
bool is_random(const Node& node);

// The operand holds indices, axes, a shape, pads or scales, not data: Reshape's second, say.
bool is_index_operand(const Node& node, std::size_t operand);

// Every operator of the default and `ssd` domains, as profiles spell them, to catch a misspelt one.
std::span<const std::string_view> known_operators();

}  // namespace fakenpu
