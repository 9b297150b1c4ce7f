#pragma once

#include <optional>
#include <string>

#include "fuzz/reference/reference.h"

namespace fakenpu {

// The draws of a random operator cannot be compared, but each must lie in the range of its distribution. Describes
// the first that does not. Nothing for a value that no such operator writes itself.
std::optional<std::string> impossible_draw(const Model& model, const Reference& reference, ValueId value,
                                           const Tensor& drawn);

}  // namespace fakenpu
