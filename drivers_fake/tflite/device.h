#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "drivers_fake/hosted/hosted_fake.h"
#include "drivers_fake/hosted/trace_file.h"
#include "drivers_fake/tflite/graph_import.h"
#include "drivers_fake/tflite/settings.h"
#include "drivers_fake/tflite/step_kernels.h"

namespace fakenpu::tflite {

// What a device asks for of one subgraph.
struct Offer {
  Subgraph subgraph;
  std::vector<int> claimed;  // the interpreter's indices, sorted
};

// The fake behind one delegate. Its steps share it, so the last entry of the trace, `release`, says that they are all
// gone. Failures are thrown. Like hardware, it executes one step at a time.
class Device final : Operators {
 public:
  explicit Device(Settings settings);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() override;

  const Profile& profile() const { return settings_.device; }
  // TFLite has no bounds, so the only bounded shapes are fixed ones.
  bool needs_fixed_shapes() const { return profile().shapes != Shapes::dynamic; }

  std::shared_ptr<Offer> make_offer(abi::Context& context);
  HostedFake::Compiled compile(const Offer& offer, const Step& step);
  // `boundary` is what the step was prepared for: the facts of its inputs, and then of its outputs.
  std::vector<Tensor> execute(Offer& offer, const Step& step, HostedFake::Compiled& compiled, StepKernels& kernels,
                              std::span<const Facts> boundary, std::span<const Tensor* const> inputs);

  [[noreturn]] void give_up(const Error& error, std::optional<int> step = {});
  // Records that the interpreter broke the contract, as "rule: details", and fails the callback.
  [[noreturn]] void breach(const std::string& cause);

 private:
  Result<> infer(const InferCall& /*call*/) const override { return {}; }
  Result<> compute(const ComputeCall& call) const override;

  // Waits for its turn, and picks up the faults that were injected meanwhile.
  std::unique_lock<std::mutex> begin_call();
  void restrict_claims(abi::Context& context, const Subgraph& subgraph, Claims& claims);
  void take_weights_along(const Subgraph& subgraph, Claims& claims);
  void write(LogEntry entry, const Model& model = {}) const;

  Settings settings_;
  TraceFile trace_;
  Journal journal_;
  HostedFake fake_;
  std::mutex mutex_;
  StepKernels* executing_ = nullptr;
  std::vector<int> bodies_;
};

}  // namespace fakenpu::tflite
