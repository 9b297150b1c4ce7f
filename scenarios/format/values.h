#pragma once

#include <string>

#include "sim/graph/tensor.h"
#include "support/yaml/node.h"

// The `values` of a tensor. An element that no number spells, such as a NaN with a payload or a float8, is written
// by its bits, as `bits(0x7fc00001)`. A complex element is two numbers.
namespace fakenpu {

// Throws, like the node's own methods.
Tensor read_values(const yaml::Node& node, DType dtype, const Shape& shape);

std::string values_yaml(const Tensor& tensor);

}  // namespace fakenpu
