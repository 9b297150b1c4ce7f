#pragma once

#include <algorithm>

#include "sim/ops/builtin.h"

// For kernels that are plain rather than fast. They spare a generated case the start of a foreign kernel, and leave
// the tensors of real models to it.
namespace fakenpu::ops {

inline constexpr std::size_t small_elements_max = 4096;

inline bool is_small(const ComputeCall& call) {
  return std::ranges::all_of(
      call.inputs, [](const Tensor* input) { return input == nullptr || input->size() <= small_elements_max; });
}

// Whether all operands are small, not empty, and of one float type.
inline bool has_small_floats(const ComputeCall& call) {
  const DType dtype = call.inputs[0]->dtype();
  const auto suits = [&](const Tensor* input) {
    return input == nullptr || (input->dtype() == dtype && input->size() > 0);
  };
  return is_float(dtype) && is_small(call) && std::ranges::all_of(call.inputs, suits);
}

using Doubles = SmallVector<double, 128>;

inline Doubles doubles_of(const Tensor& tensor) {
  Doubles numbers(tensor.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = tensor.number(i);
  return numbers;
}

}  // namespace fakenpu::ops
