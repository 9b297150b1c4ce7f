#include "sim/execute/compiled_plan.h"

#include <algorithm>

#include "sim/base/fail.h"
#include "sim/partition/step_rules.h"

namespace fakenpu {

CompiledPlan::CompiledPlan(std::shared_ptr<const Planning> planning, const Runtime& runtime, Constants constants)
    : planning_(std::move(planning)),
      runtime_(runtime),
      constants_(std::move(constants)),
      devices_(runtime.drivers.size()),
      compiled_(plan().steps.size() * runtime.drivers.size()) {
  placement_.reserve(plan().steps.size());
  first_learned_.reserve(plan().steps.size());
  std::size_t outputs = 0;
  for (const Step& step : plan().steps) {
    placement_.add(step.device);
    first_learned_.add(outputs);
    outputs += step.outputs.size();
  }
  learned_bytes_ = std::vector<std::atomic<std::size_t>>(outputs);
}

// The other usable devices that claim the whole step: best first, but the host CPU last.
std::vector<DeviceId> CompiledPlan::fallbacks_of(StepId step) const {
  std::vector<DeviceId> others;
  if (!runtime_.options.fallback) return others;
  for (const DeviceId device : planning_->claims.ranking) {
    if (device != placement_[step] && planning_->claims.claims_all(device, plan().steps[step].nodes) &&
        may_take_over(runtime_.drivers[device]->info(), program(), plan().steps[step]))
      others.push_back(device);
  }
  const auto host = std::ranges::find(others, host_of(runtime_.drivers));
  if (host != others.end()) std::rotate(host, host + 1, others.end());
  return others;
}

// The one fallback loop, for compile and execute alike. Returns the device on which the attempt succeeded.
template <class Attempt>
Result<DeviceId> CompiledPlan::with_fallback(StepId step, Trace& trace, const Attempt& attempt) {
  const auto attempt_on = [&](DeviceId device) -> StepResult<> {
    const StepSite site{device, runtime_.drivers[device]->info(), step, trace};
    std::unique_lock lock(devices_[device].lock);
    FAKENPU_LET(compiled, executable(site));
    // The host CPU does not die, so concurrent runs need not queue for it.
    if (device == host_of(runtime_.drivers)) lock.unlock();
    auto result = attempt(site, *compiled);
    if (!result && lock) note_failure(device, result.error());
    return result;
  };

  StepResult<> result = attempt_on(placement_[step]);
  if (result) return placement_[step];
  std::string earlier;
  for (const DeviceId next : fallbacks_of(step)) {
    if (!result.error().is_the_devices) break;
    earlier += result.error().error.message + "; then ";
    trace.push_back({EventKind::fallback, next, step, DriverStatus::ok, result.error().error.message});
    result = attempt_on(next);
    if (result) return next;
  }
  return fail(result.error().error.status, "{}{}", earlier, result.error().error.message);
}

CompiledPlan::Compiled& CompiledPlan::compiled_on(StepId step, DeviceId device) {
  return compiled_[step.index() * devices_.size() + device.index()];
}

// The caller holds the device's lock. A lost step is compiled again when a run needs it.
void CompiledPlan::note_failure(DeviceId device, const StepFailure& failure) {
  devices_[device].dead |= failure.device_died && !failure.comes_back;
  if (!failure.comes_back) return;
  for (const StepId step : plan().steps.ids()) {
    if (Compiled& compiled = compiled_on(step, device); compiled && *compiled) compiled.reset();
  }
}

// The caller holds the device's lock.
StepResult<Executable*> CompiledPlan::executable(const StepSite& site) {
  if (devices_[site.device].dead) {
    const Status status = prepared_ ? Status::device_failed : Status::compile_failed;
    return std::unexpected(StepFailure{{status, "device \"" + site.info.name + "\" is dead"}});
  }
  Compiled& compiled = compiled_on(site.step, site.device);
  if (!compiled) {
    const Step& step = plan().steps[site.step];
    std::vector<Constant> constants;
    constants.reserve(step.constants.size());
    for (const ValueId value : step.constants) constants.push_back({value, constants_[value]});
    const CompileRequest request{program().model, program().facts, step.nodes, step.inputs, step.outputs, constants};
    compiled = compile_step(*runtime_.drivers[site.device], request, site);
    if (!*compiled && site.device != host_of(runtime_.drivers)) note_failure(site.device, compiled->error());
  }
  if (!*compiled) return std::unexpected(compiled->error());
  return compiled->value().get();
}

Result<std::unique_ptr<CompiledPlan>> CompiledPlan::compile(std::shared_ptr<const Planning> planning,
                                                            const Runtime& runtime, Trace& trace) {
  FAKENPU_LET(constants, Constants::compute(planning->program, *runtime.operators, runtime.options.max_tensor_bytes));
  auto compiled = std::make_unique<CompiledPlan>(std::move(planning), runtime, std::move(constants));
  const auto nothing_more = [](const StepSite&, Executable&) { return StepResult<>(); };
  for (const StepId step : compiled->plan().steps.ids()) {
    FAKENPU_LET(device, compiled->with_fallback(step, trace, nothing_more));
    compiled->placement_[step] = device;
  }
  compiled->prepared_ = true;
  return compiled;
}

Result<> CompiledPlan::execute(StepId step, Execution& execution) {
  const auto attempt = [&](const StepSite& site, Executable& compiled) {
    return execute_on(site, compiled, execution);
  };
  FAKENPU_TRY(with_fallback(step, execution.trace, attempt));
  return {};
}

StepResult<> CompiledPlan::execute_on(const StepSite& site, Executable& executable, Execution& execution) {
  const Step& step = plan().steps[site.step];
  const StepCall call{
      .model = program().model,
      .facts = program().facts,
      .inputs = step.inputs,
      .input_tensors = execution.inputs,
      .outputs = step.outputs,
      .learned_bytes = std::span(learned_bytes_).subspan(first_learned_[site.step], step.outputs.size()),
      .offered = execution.offered,
      .allocate = runtime_.allocate,
      .tensor_bytes_max = runtime_.options.max_tensor_bytes};
  const std::size_t events_before = site.trace.size();
  auto result = execute_step(executable, call, site, execution.results);
  execution.moved |= site.device != placement_[site.step] && site.trace.size() > events_before;
  return result;
}

}  // namespace fakenpu
