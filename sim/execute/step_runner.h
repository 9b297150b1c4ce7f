#pragma once

#include <atomic>
#include <cstddef>
#include <expected>
#include <functional>
#include <memory>
#include <span>

#include "sim/driver/driver.h"
#include "sim/execute/trace.h"

// One step on one device: calls the driver, checks each reply, and notes it in the trace.
namespace fakenpu {

struct StepFailure {
  Error error;
  bool is_the_devices = true;  // so another device may succeed; false if the model or a limit is at fault
  bool device_died = false;
  bool comes_back = false;  // the device that died, without its compiled steps
};

template <class T = void>
using StepResult = std::expected<T, StepFailure>;

struct StepSite {
  DeviceId device;
  const DeviceInfo& info;
  StepId step;
  Trace& trace;
};

StepResult<std::unique_ptr<Executable>> compile_step(Driver& driver, const CompileRequest& request,
                                                     const StepSite& site);

struct StepCall {
  const Model& model;
  const ValueFacts& facts;
  std::span<const ValueId> inputs;
  std::span<const Tensor* const> input_tensors;
  std::span<const ValueId> outputs;
  // Per output, the last size that worked, or 0. Updated on success; concurrent runs may share them.
  std::span<std::atomic<std::size_t>> learned_bytes;
  // Per output, a buffer to try first, or null. May be empty.
  std::span<const Buffer* const> offered;
  const std::function<Buffer(std::size_t)>& allocate;
  std::size_t tensor_bytes_max;
};

// Executes, growing the output buffers until everything fits, and gives one tensor per output in `results`.
// An input that the device cannot take is `out_of_bounds`, and the driver is not called.
StepResult<> execute_step(Executable& executable, const StepCall& call, const StepSite& site,
                          std::span<Tensor> results);

}  // namespace fakenpu
