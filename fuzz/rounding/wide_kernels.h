#pragma once

#include <vector>

#include "sim/ops/operators.h"

namespace fakenpu::rounding {

// A float16 or bfloat16 tensor as float32, and any other as it is.
Tensor widened(const Tensor& tensor);
std::vector<Tensor> widened_operands(const ComputeCall& call);

// Computes narrow floats in float32 and leaves them so, as runtimes do that have no kernels for them.
class WideKernels final : public Operators {
 public:
  explicit WideKernels(const Operators& kernels) : kernels_(kernels) {}

  Result<> infer(const InferCall& call) const override { return kernels_.infer(call); }
  Result<> compute(const ComputeCall& call) const override;

 private:
  const Operators& kernels_;
};

}  // namespace fakenpu::rounding
