#include "fuzz/properties/excuses.h"

namespace fakenpu {
namespace {

StatusSet only(Status status) { return StatusSet().set(static_cast<std::size_t>(status)); }

}  // namespace

Excuses::Excuses(const Evidence& evidence)
    : evidence_(evidence), records_(*evidence.records), calls_(records_.prepare_calls()) {}

Excuses::Excuses(const Evidence& evidence, std::size_t run)
    : evidence_(evidence),
      records_(*evidence.records),
      reference_(&evidence.truths[run].reference),
      calls_(records_.run_calls(run)) {}

DeviceId Excuses::own_device(StepId step) const {
  return reference_ != nullptr ? records_.compiled_on(step) : records_.plan.steps[step].device;
}

StatusSet Excuses::of_call(const Call& call) const {
  if (call.status == DriverStatus::shape_refused) return only(Status::out_of_bounds);
  if (call.fault == FaultKind::error || call.fault == FaultKind::dead) {
    return only(call.phase == Phase::compile ? Status::compile_failed : Status::device_failed);
  }
  if (call.fault == FaultKind::timeout) return only(Status::timeout);
  if (call.fault == FaultKind::bad_reply || call.fault == FaultKind::never_enough)
    return only(Status::bad_driver_reply);
  // A device that never tells shapes cannot say that no buffer within the limit will do.
  const bool is_silent = call.device != records_.host &&
                         evidence_.scenario.devices[call.device.index()].shape_reports == ShapeReports::none;
  if (call.status == DriverStatus::too_small && is_silent && has_output_past_buffer_limit(records_.step_of(call))) {
    return only(Status::bad_driver_reply);
  }
  return {};
}

// Most runs need no excuse, so this waits for the first question.
void Excuses::gather() const {
  const std::size_t steps = records_.plan.steps.size();
  table_.resize(steps * (records_.host.index() + 1));
  IdVector<DeviceId, bool> died(records_.host.index() + 1);
  for (const Call* call = records_.calls.data(); call != calls_.data() + calls_.size(); ++call) {
    if (call->fault == FaultKind::dead) died[call->device] = true;
    // A failed compile counts for good, since it is not tried again.
    const bool counts = call >= calls_.data() || call->phase == Phase::compile;
    const StepId step = records_.step_of(*call);
    if (counts && step) table_[call->device.index() * steps + step.index()] |= of_call(*call);
  }
  for (const DeviceId device : records_.devices()) {
    for (const StepId step : records_.plan.steps.ids()) {
      StatusSet& excuses = table_[device.index() * steps + step.index()];
      if (died[device]) excuses |= only(reference_ != nullptr ? Status::device_failed : Status::compile_failed);
      if (has_input_past_limits(step, device)) excuses |= only(Status::out_of_bounds);
    }
  }
}

StatusSet Excuses::of(StepId step, DeviceId device) const {
  if (table_.empty()) gather();
  return table_[device.index() * records_.plan.steps.size() + step.index()];
}

StatusSet Excuses::unrecoverable() const {
  StatusSet statuses;
  for (const StepId step : records_.plan.steps.ids()) {
    StatusSet last = of(step, own_device(step));
    if (last.none()) continue;
    for (const DeviceId device : records_.fallbacks(step, own_device(step))) {
      if (last.any()) last = of(step, device);
    }
    statuses |= last;
  }
  return statuses;
}

bool Excuses::has_input_past_limits(StepId step, DeviceId device) const {
  const DeviceInfo& info = records_.device(device);
  if (reference_ == nullptr || (!info.max_dim && info.empty_tensors)) return false;
  // Past a failure or a random operator, the reference does not know what the runtime saw.
  if (!reference_->failures.empty()) return true;
  const auto is_past = [&](const Tensor& tensor) {
    return std::ranges::any_of(tensor.shape(), [&](std::int64_t size) {
      return size > info.max_dim.value_or(size) || (size == 0 && !info.empty_tensors);
    });
  };
  return std::ranges::any_of(records_.plan.steps[step].inputs, [&](ValueId input) {
    const ValueId value = records_.original(input);
    return reference_->random[value] || any_tensor(*reference_, value, is_past);
  });
}

bool Excuses::has_output_past_buffer_limit(StepId step) const {
  if (reference_ == nullptr || !step) return false;
  if (!reference_->failures.empty()) return true;
  const auto is_past = [&](const Tensor& tensor) {
    return tensor.bytes().size() > evidence_.scenario.options.max_tensor_bytes;
  };
  return std::ranges::any_of(records_.plan.steps[step].outputs, [&](ValueId output) {
    return any_tensor(*reference_, records_.original(output), is_past);
  });
}

}  // namespace fakenpu
