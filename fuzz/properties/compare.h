#pragma once

#include <optional>
#include <string>

#include "fuzz/targets/target.h"

namespace fakenpu {

// "element 3 is 1.5, expected 2"
std::string describe_element(const Tensor& actual, const Tensor& expected, std::size_t i);

// The first element that differs. The tensors have one shape.
// Without a tolerance, bits must match. With one, floats may differ by it and NaN equals NaN.
std::optional<std::string> first_difference(const Tensor& actual, const Tensor& expected,
                                            const std::optional<Tolerance>& tolerance);

}  // namespace fakenpu
