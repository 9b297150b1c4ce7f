#pragma once

#include <memory>
#include <vector>

#include "drivers_fake/tflite/device.h"

namespace fakenpu::tflite {

// The node that replaces one partition. It moves values between the interpreter's tensors and the device, and checks
// what the interpreter hands over. Failures are thrown.
class DelegatedStep {
 public:
  // Compiles the step.
  DelegatedStep(abi::Context& context, std::shared_ptr<Device> device, std::shared_ptr<Offer> offer,
                const abi::Partition& partition);

  void prepare();
  void invoke();

 private:
  abi::Tensor& tensor(ValueId value) const { return context_.tensors[value.index()]; }
  const std::string& name(ValueId value) const { return offer_->subgraph.program.model.values[value].name; }
  void prepare_output(ValueId value);
  void check_buffers() const;
  void deliver(const Tensor& result, ValueId value);

  abi::Context& context_;
  std::shared_ptr<Device> device_;
  std::shared_ptr<Offer> offer_;
  bool is_dead_code_;  // nothing reads its results, and the interpreter has no memory for them
  Step step_;
  HostedFake::Compiled compiled_;
  StepKernels kernels_;
  std::vector<Facts> boundary_;  // empty unless it is prepared
};

}  // namespace fakenpu::tflite
