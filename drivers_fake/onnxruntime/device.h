#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "drivers_fake/hosted/hosted_fake.h"
#include "drivers_fake/onnxruntime/graph_import.h"
#include "drivers_fake/onnxruntime/hosted_operators.h"
#include "drivers_fake/onnxruntime/offer.h"
#include "drivers_fake/onnxruntime/recorder.h"
#include "drivers_fake/onnxruntime/second_query.h"
#include "drivers_fake/onnxruntime/settings.h"

namespace fakenpu {

struct CompiledStep : HostedFake::Compiled {
  std::shared_ptr<const Offer> offer;
  const Step* step = nullptr;
};

// The fake of one provider in one session: the runtime's planner and step runner around the fake driver. ONNX Runtime
// does the rest. Failures are thrown as CallbackFailure. Like hardware, it executes one step at a time.
class Device {
 public:
  Device(const OrtApi& api, Settings settings, std::shared_ptr<Recorder> recorder);

  const Profile& profile() const { return settings_.profile; }
  const ContextSettings& context_settings() const { return settings_.context; }
  const Recorder& recorder() const { return *recorder_; }

  Result<std::shared_ptr<const Offer>> make_offer(ImportedGraph& graph);
  // Loads the step instead, if the offer is from a compiled model.
  CompiledStep compile(std::shared_ptr<const Offer> offer, const Step& step);
  std::vector<Tensor> execute(CompiledStep& compiled, std::span<const Tensor* const> inputs);

  [[noreturn]] void give_up(const StepFailure& failure, std::optional<int> step = {});

  std::atomic<int> steps_computing = 0;  // also those that wait for their turn, or copy their results

 private:
  Result<Plan> plan_steps(const ImportedGraph& graph, const Program& program, Claims& claims);
  void log_query(const ImportedGraph& graph, const Offer& offer, const Claims& claims, bool is_second);
  void take_injected_faults();

  Settings settings_;
  std::shared_ptr<Recorder> recorder_;
  HostedOperators operators_;
  HostedFake fake_;
  FirstQuery first_query_;
  bool has_broken_promise_ = false;
  std::mutex mutex_;
};

}  // namespace fakenpu
