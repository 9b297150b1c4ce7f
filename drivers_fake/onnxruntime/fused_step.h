#pragma once

#include <vector>

#include "drivers_fake/onnxruntime/device.h"
#include "drivers_fake/onnxruntime/memory.h"

namespace fakenpu {

// A step as ONNX Runtime runs it: one fused node.
class FusedStep final : public OrtNodeComputeInfo {
 public:
  // Compiles the step.
  FusedStep(const Host& host, Device& device, const DeviceMemory& memory, const OrtNode* fused_node,
            std::shared_ptr<const Offer> offer, const Step& step);

  const CompiledStep& compiled() const { return compiled_; }

 private:
  void compute(OrtKernelContext* context);

  const Host& host_;
  Device& device_;
  const DeviceMemory& memory_;
  std::vector<std::size_t> input_positions_;   // of each input of the step, among the fused node's
  std::vector<std::size_t> output_positions_;  // of each output of the fused node, among the step's
  CompiledStep compiled_;
};

}  // namespace fakenpu
