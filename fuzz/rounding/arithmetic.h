#pragma once

#include <cstdint>

#include "sim/graph/model.h"

namespace fakenpu::rounding {

// How an operator comes by its floats, which decides how far a correct kernel may be off.
enum class Arithmetic : std::uint8_t {
  exact,          // moves, selects or compares elements: Reshape, Max, Floor, Less
  sum,            // Add, ReduceSum
  product,        // Mul, DequantizeLinear
  dot,            // sums of products: MatMul, Conv
  mean,           // a sum, divided
  quantize,       // divides by a scale, then rounds to a level
  interpolation,  // a Resize that blends neighbours
  relative,       // accurate relative to its result: Div, Exp, Softmax
  absolute,       // accurate only relative to 1, since kernels add or subtract 1 on the way: Sigmoid, Elu, Log
  gated,          // its operand times such a function: Gelu, HardSwish
  other,          // anything else, such as a normalisation, or an operator of another domain
};

Arithmetic arithmetic_of(const Node& node);

// Whether the operand holds numbers that a kernel may round, as opposed to sizes, exponents or scales.
bool is_data_operand(const Node& node, std::size_t operand);

}  // namespace fakenpu::rounding
