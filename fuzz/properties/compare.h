#pragma once

#include <optional>
#include <string>

#include "fuzz/targets/target.h"

namespace fakenpu {

// The first element that differs, as "element 3 is 1.5, expected 2". The tensors have one shape.
// Without a tolerance, bits must match. With one, floats may differ by it and NaN equals NaN.
// An infinite one accepts any values, integers too.
std::optional<std::string> first_difference(const Tensor& actual, const Tensor& expected,
                                            const std::optional<Tolerance>& tolerance);

}  // namespace fakenpu
