#include "fuzz/rounding/wide_kernels.h"

#include "fuzz/rounding/floats.h"
#include "fuzz/rounding/node_error.h"
#include "sim/base/fail.h"

namespace fakenpu::rounding {

Tensor widened(const Tensor& tensor) {
  return is_narrow(tensor.dtype()) ? changed(tensor, [](std::size_t, double x) { return x; }) : tensor;
}

std::vector<Tensor> widened_operands(const ComputeCall& call) {
  std::vector<Tensor> operands;
  for (const Tensor* input : call.inputs) operands.push_back(input != nullptr ? widened(*input) : Tensor());
  return operands;
}

Result<> WideKernels::compute(const ComputeCall& call) const {
  const std::vector<Tensor> operands = widened_operands(call);
  FAKENPU_TRY(compute_on(call, operands, call.outputs, kernels_));
  if (call.node.is("Cast") && is_narrow(call.outputs[0].dtype()) && operands[0].dtype() == DType::float32)
    call.outputs[0] = operands[0];
  for (Tensor& output : call.outputs) output = widened(output);
  return {};
}

}  // namespace fakenpu::rounding
