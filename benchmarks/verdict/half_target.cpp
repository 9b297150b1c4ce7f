#include "benchmarks/verdict/half_target.h"

#include <algorithm>

#include "drivers_fake/outputs.h"
#include "fuzz/reference/reference.h"
#include "sim/base/fail.h"
#include "sim/ops/traits.h"

namespace fakenpu {
namespace {

float in_half(float x) { return static_cast<float>(static_cast<_Float16>(x)); }

Tensor in_half(const Tensor& tensor) {
  if (tensor.dtype() != DType::float32) return tensor;
  Tensor rounded = tensor.clone();
  for (float& x : rounded.writable<float>()) x = in_half(x);
  return rounded;
}

// For a right operand that is one matrix.
void multiply_in_half(const Tensor& a, const Tensor& b, Tensor& product) {
  const auto inner = static_cast<std::size_t>(b.shape()[0]);
  const auto columns = static_cast<std::size_t>(b.shape()[1]);
  for (std::size_t i = 0; i < product.size(); ++i) {
    float sum = 0;
    for (std::size_t k = 0; k < inner; ++k)
      sum = in_half(sum + a.as<float>()[i / columns * inner + k] * b.as<float>()[k * columns + i % columns]);
    product.writable<float>()[i] = sum;
  }
}

class HalfKernels final : public Operators {
 public:
  HalfKernels(const Operators& kernels, const Node* corrupt) : kernels_(kernels), corrupt_(corrupt) {}

  Result<> infer(const InferCall& call) const override { return kernels_.infer(call); }

  Result<> compute(const ComputeCall& call) const override {
    std::vector<Tensor> held(call.inputs.size());
    std::vector<const Tensor*> inputs(call.inputs.begin(), call.inputs.end());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const bool is_scale = i > 0 && call.node.op.ends_with("uantizeLinear");
      if (inputs[i] != nullptr && !is_scale && !is_index_operand(call.node, i))
        inputs[i] = &(held[i] = in_half(*inputs[i]));
    }
    FAKENPU_TRY(kernels_.compute({call.model, call.node, inputs, call.outputs, call.tensor_bytes_max}));
    if (call.node.is("MatMul") && held[1].dtype() == DType::float32 && held[1].rank() == 2)
      multiply_in_half(held[0], held[1], call.outputs[0]);
    for (Tensor& output : call.outputs) output = in_half(output);
    if (&call.node == corrupt_) corrupt_outputs(call.outputs);
    return {};
  }

 private:
  const Operators& kernels_;
  const Node* corrupt_;
};

class HalfTarget final : public Target {
 public:
  HalfTarget(Traits traits, const Operators& operators) : traits_(std::move(traits)), operators_(operators) {
    traits_.rounding = Rounding::float16;
    traits_.fake_devices = Support::no;
  }

  std::string name() const override { return "half"; }
  const Traits& traits() const override { return traits_; }

  Observation observe(const Scenario& scenario) override {
    const Model& model = scenario.model;
    const HalfKernels kernels(operators_, corrupt_node(scenario));
    Observation seen;
    for (const Run& run : scenario.runs) {
      const Reference computed = run_reference(model, run.inputs, scenario.options, kernels);
      RunResult& result = seen.runs.emplace_back();
      for (const ValueId output : model.main().outputs) result.outputs.push_back(computed.values[output]);
      if (std::ranges::any_of(result.outputs, [](const Tensor& output) { return !output; })) {
        result.outputs.clear();
        result.error = Error{Status::invalid_input, "a node failed"};
      }
    }
    return seen;
  }

 private:
  static const Node* corrupt_node(const Scenario& scenario) {
    if (scenario.devices.empty() || scenario.model.nodes.empty()) return nullptr;
    const std::vector<Fault>& faults = scenario.devices[0].faults;
    const auto fault = std::ranges::find(faults, FaultKind::corrupt, &Fault::kind);
    if (fault == faults.end()) return nullptr;
    return &scenario.model
                .nodes[NodeId(static_cast<std::size_t>(fault->call.value_or(0)) % scenario.model.nodes.size())];
  }

  Traits traits_;
  const Operators& operators_;
};

}  // namespace

std::unique_ptr<Target> make_half_target(Traits traits, const Operators& operators) {
  return std::make_unique<HalfTarget>(std::move(traits), operators);
}

}  // namespace fakenpu
