#pragma once

#include <cstdint>
#include <span>

#include "sim/graph/tensor.h"

namespace fakenpu::generation {

enum class Fill : std::uint8_t { distinct, positive, half_zero, zero, small };

// Small numbers that differ from their neighbours, so that a misrouted tensor shows. None is zero unless `fill` says
// so or the type is bool. Floats are eighths, or whole numbers if `whole`. `small` ones are for weights.
Tensor filled_tensor(DType dtype, const Shape& shape, std::uint64_t seed, Fill fill, bool whole);

// No element of a `filled_tensor`, or of a `seeded_tensor` of floats, is further from zero.
double filled_magnitude(DType dtype, bool whole, Fill fill = Fill::distinct);

// Numbers from `low` to `high`: any integer, or floats in 32 steps.
Tensor ranged_tensor(DType dtype, const Shape& shape, std::uint64_t seed, double low, double high);

Tensor scalar_tensor(DType dtype, double number);
Tensor index_tensor(std::span<const std::int64_t> indices);

}  // namespace fakenpu::generation
