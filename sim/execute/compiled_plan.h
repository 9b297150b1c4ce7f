#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "sim/execute/session.h"
#include "sim/execute/step_runner.h"
#include "sim/passes/constants.h"

namespace fakenpu {

// A plan on its devices, and the one home of all that a session learns: which devices died, which steps are
// compiled where, and which buffer sizes worked. After `compile`, it may be used from several threads.
class CompiledPlan {
 public:
  // Compiles each step, moving it on where that fails. The runtime must outlive the result.
  static Result<std::unique_ptr<CompiledPlan>> compile(std::shared_ptr<const Planning> planning, const Runtime& runtime,
                                                       Trace& trace);

  CompiledPlan(std::shared_ptr<const Planning> planning, const Runtime& runtime, Constants constants);

  const Program& program() const { return planning_->program; }
  const Plan& plan() const { return planning_->plan; }
  const Constants& constants() const { return constants_; }
  const IdVector<StepId, DeviceId>& placement() const { return placement_; }

  struct Execution {
    std::span<const Tensor* const> inputs;
    std::span<const Buffer* const> offered;
    std::span<Tensor> results;
    Trace& trace;
    bool moved = false;  // set if a device other than the step's own was called to execute it
  };

  // Runs a step on its device or, where that fails, on the next that can take it.
  Result<> execute(StepId step, Execution& execution);

 private:
  // Holding the lock through each call is what keeps work from reaching a device after its death.
  struct Device {
    std::mutex lock;
    bool dead = false;
  };

  using Compiled = std::optional<StepResult<std::unique_ptr<Executable>>>;

  template <class Attempt>
  Result<DeviceId> with_fallback(StepId step, Trace& trace, const Attempt& attempt);
  std::vector<DeviceId> fallbacks_of(StepId step) const;
  void note_failure(DeviceId device, const StepFailure& failure);
  Compiled& compiled_on(StepId step, DeviceId device);
  StepResult<Executable*> executable(const StepSite& site);
  StepResult<> execute_on(const StepSite& site, Executable& executable, Execution& execution);

  std::shared_ptr<const Planning> planning_;
  const Runtime& runtime_;
  Constants constants_;
  IdVector<StepId, DeviceId> placement_;
  IdVector<DeviceId, Device> devices_;
  std::vector<Compiled> compiled_;  // by step and device, each under its device's lock; failures are kept too
  IdVector<StepId, std::size_t> first_learned_;
  std::vector<std::atomic<std::size_t>> learned_bytes_;
  bool prepared_ = false;
};

}  // namespace fakenpu
