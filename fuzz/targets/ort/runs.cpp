#include "fuzz/targets/ort/runs.h"

#include <algorithm>
#include <span>

#include "sim/base/fail.h"

namespace fakenpu {

SessionRunner::SessionRunner(const OrtApi& api, OrtEnv* env, OrtSession* session, const Scenario& scenario,
                             const OrtMemoryInfo* output_memory)
    : api_(api), env_(env), session_(session), scenario_(scenario), output_memory_(output_memory) {
  // A binding has one value for each name.
  for (const ValueId output : scenario.model.main().outputs) {
    if (scenario.io_binding == IoBinding::none || !std::ranges::contains(outputs_, output)) outputs_.push_back(output);
  }
}

Result<std::vector<Tensor>> SessionRunner::run(const Run& request) {
  Values inputs;
  for (const Input& input : request.inputs) {
    FAKENPU_LET(value, to_ort_value(api_, input.tensor));
    inputs.push_back(std::move(value));
  }
  const bool is_bound = scenario_.io_binding != IoBinding::none;
  FAKENPU_LET(results, is_bound ? run_bound(request, inputs) : run_plainly(request, inputs));
  std::vector<Tensor> outputs;
  for (const ValueId output : scenario_.model.main().outputs) {
    const std::size_t at = is_bound ? std::ranges::find(outputs_, output) - outputs_.begin() : outputs.size();
    FAKENPU_LET(tensor, read(at < results.size() ? results[at].get() : nullptr));
    // ONNX Runtime gives an empty optional and an output that was never written alike.
    const bool is_missing =
        tensor.dtype() == DType::optional && scenario_.model.values[output].dtype != DType::optional;
    outputs.push_back(is_missing ? Tensor() : std::move(tensor));
  }
  return outputs;
}

Result<SessionRunner::Values> SessionRunner::run_plainly(const Run& request, const Values& inputs) const {
  std::vector<const char*> input_names;
  std::vector<const OrtValue*> operands;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    input_names.push_back(request.inputs[i].name.c_str());
    operands.push_back(inputs[i].get());
  }
  std::vector<const char*> output_names;
  for (const ValueId output : outputs_) output_names.push_back(scenario_.model.values[output].name.c_str());

  std::vector<OrtValue*> results(output_names.size());
  const auto done = ort_check(api_, api_.Run(session_, nullptr, input_names.data(), operands.data(), operands.size(),
                                             output_names.data(), output_names.size(), results.data()));
  Values owned;
  for (OrtValue* result : results) owned.emplace_back(result, OrtRelease{api_.ReleaseValue});
  FAKENPU_TRY(done);
  return owned;
}

Result<SessionRunner::Values> SessionRunner::run_bound(const Run& request, const Values& inputs) {
  std::unique_lock lock(mutex_);
  if (idle_bindings_.empty()) {
    FAKENPU_LET(created, ort_create(api_, api_.ReleaseIoBinding, api_.CreateIoBinding, session_));
    idle_bindings_.push_back(std::move(created));
  }
  OrtHandle<OrtIoBinding> binding = std::move(idle_bindings_.back());
  idle_bindings_.pop_back();
  lock.unlock();
  auto results = run_with(binding.get(), request, inputs);
  lock.lock();
  idle_bindings_.push_back(std::move(binding));
  return results;
}

Result<SessionRunner::Values> SessionRunner::run_with(OrtIoBinding* binding, const Run& request,
                                                      const Values& inputs) const {
  api_.ClearBoundInputs(binding);
  api_.ClearBoundOutputs(binding);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    FAKENPU_TRY(ort_check(api_, api_.BindInput(binding, request.inputs[i].name.c_str(), inputs[i].get())));
  FAKENPU_LET(
      host, ort_create(api_, api_.ReleaseMemoryInfo, api_.CreateCpuMemoryInfo, OrtDeviceAllocator, OrtMemTypeDefault));
  for (const ValueId id : outputs_) {
    const Value& output = scenario_.model.values[id];
    const bool stays_on_host = output_memory_ == nullptr || is_host_only(output.dtype);
    FAKENPU_TRY(ort_check(
        api_, api_.BindOutputToDevice(binding, output.name.c_str(), stays_on_host ? host.get() : output_memory_)));
  }
  FAKENPU_TRY(ort_check(api_, api_.SynchronizeBoundInputs(binding)));
  FAKENPU_TRY(ort_check(api_, api_.RunWithBinding(session_, nullptr, binding)));
  FAKENPU_TRY(ort_check(api_, api_.SynchronizeBoundOutputs(binding)));

  OrtAllocator* allocator = nullptr;
  OrtValue** results = nullptr;
  std::size_t count = 0;
  FAKENPU_TRY(ort_check(api_, api_.GetAllocatorWithDefaultOptions(&allocator)));
  FAKENPU_TRY(ort_check(api_, api_.GetBoundOutputValues(binding, allocator, &results, &count)));
  Values owned;
  for (OrtValue* result : std::span(results, count)) owned.emplace_back(result, OrtRelease{api_.ReleaseValue});
  if (results != nullptr) allocator->Free(allocator, results);
  return owned;
}

// An output that was never written stays absent, which `same-results` reports.
Result<Tensor> SessionRunner::read(const OrtValue* value) const {
  if (value == nullptr) return Tensor();
  int is_tensor = 0;
  const OrtMemoryInfo* memory = nullptr;
  OrtMemoryInfoDeviceType place = OrtMemoryInfoDeviceType_CPU;
  if (output_memory_ != nullptr) FAKENPU_TRY(ort_check(api_, api_.IsTensor(value, &is_tensor)));
  if (is_tensor != 0) FAKENPU_TRY(ort_check(api_, api_.GetTensorMemoryInfo(value, &memory)));
  if (memory != nullptr) api_.MemoryInfoGetDeviceType(memory, &place);
  if (place == OrtMemoryInfoDeviceType_CPU) return from_ort_value(api_, value).value_or(Tensor());

  FAKENPU_LET(type, ort_create(api_, api_.ReleaseTypeInfo, api_.GetTypeInfo, value));
  FAKENPU_LET(outline, from_ort_type(api_, type.get()));
  Shape shape;
  for (const DeclaredDim& dim : outline.dims.value_or(std::vector<DeclaredDim>())) shape.push_back(*dim.size);
  FAKENPU_LET(tensor, Tensor::allocate(outline.dtype, shape));
  FAKENPU_LET(copy, to_ort_value(api_, tensor));
  OrtValue* destination = copy.get();
  if (tensor.size() > 0) FAKENPU_TRY(ort_check(api_, api_.CopyTensors(env_, &value, &destination, nullptr, 1)));
  return from_ort_value(api_, destination);
}

}  // namespace fakenpu
