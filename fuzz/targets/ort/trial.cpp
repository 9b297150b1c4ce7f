#include "fuzz/targets/ort/trial.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <span>

#include "fuzz/targets/ort/turn_allocator.h"
#include "fuzz/targets/sessions.h"
#include "sim/base/enum_names.h"
#include "sim/base/fail.h"

namespace fakenpu {
namespace {

// ONNX Runtime only logs that it drops a provider's claims. Providers log to the same place, also about GetCapability.
void note_dropped_claims(void* note, OrtLoggingLevel /*level*/, const char* /*category*/, const char* /*id*/,
                         const char* location, const char* message) noexcept {
  if (!std::string_view(location).contains("ep_plugin_provider_interfaces.cc")) return;
  const std::string_view text = message;
  if (text.contains("GetCapability") || text.starts_with("Failed to create OrtGraph"))
    *static_cast<std::optional<std::string>*>(note) = text;
}

// ONNX Runtime's codes say little, so the status is the one that a fake gave it, or else goes by the message.
Error error_of(const std::string& message, const Log& log, std::size_t phase, Status otherwise) {
  const auto own = std::span(log.entries).first(log.ends[phase]).subspan(phase > 0 ? log.ends[phase - 1] : 0);
  const auto failure = std::ranges::find(own, EntryKind::failure, &LogEntry::kind);
  const Status status = failure != own.end()                                                  ? failure->status
                        : message.contains("fallback to CPU EP has been explicitly disabled") ? Status::unsupported
                        : message.contains("not acyclic")                                     ? Status::invalid_plan
                                                                                              : otherwise;
  // The plugin's own messages begin with the status, which reports give again.
  const std::string prefix = std::string(name_of(status)) + ": ";
  return {status, message.starts_with(prefix) ? message.substr(prefix.size()) : message};
}

}  // namespace

std::vector<const OrtEpDevice*> OrtHarness::devices() const {
  const OrtEpDevice* const* first = nullptr;
  std::size_t count = 0;
  if (!ort_check(api_, api_.GetEpDevices(env_.get(), &first, &count))) return {};
  return {first, first + count};
}

Result<const OrtEpDevice*> OrtHarness::fake_device(const std::string& name, const std::string& plugin) const {
  for (const OrtEpDevice* device : devices()) {
    if (api_.EpDevice_EpName(device) == name) return device;
  }
  FAKENPU_TRY(ort_check(api_, api_.RegisterExecutionProviderLibrary(env_.get(), name.c_str(), plugin.c_str()),
                        Status::invalid_input));
  for (const OrtEpDevice* device : devices()) {
    if (api_.EpDevice_EpName(device) == name) return device;
  }
  return fail(Status::invalid_input, "{} offers no device", plugin);
}

Result<const OrtEpDevice*> OrtHarness::users_device(const std::string& library) const {
  const std::optional<std::string> path = absolute_path(library);
  if (!path) return fail(Status::invalid_input, "{}: no such provider library", library);
  static std::atomic<int> registrations = 0;
  const std::string name = "Provider" + std::to_string(++registrations);
  const std::vector<const OrtEpDevice*> before = devices();
  if (auto done = ort_check(api_, api_.RegisterExecutionProviderLibrary(env_.get(), name.c_str(), path->c_str()));
      !done) {
    return fail(Status::invalid_input, "{}: not a plugin provider: {}", library, done.error().message);
  }
  std::vector<const OrtEpDevice*> added = devices();
  std::erase_if(added, [&](const OrtEpDevice* device) { return std::ranges::contains(before, device); });
  if (added.empty()) return fail(Status::invalid_input, "{}: the provider offers no device on this machine", library);
  const auto npu = std::ranges::find(added, OrtHardwareDeviceType_NPU, [&](const OrtEpDevice* device) {
    return api_.HardwareDevice_Type(api_.EpDevice_Device(device));
  });
  return npu != added.end() ? *npu : added[0];
}

bool OrtHarness::has_device_memory(const OrtEpDevice* device) const {
  const OrtMemoryInfo* memory = api_.EpDevice_MemoryInfo(device, OrtDeviceMemoryType_DEFAULT);
  OrtMemoryInfoDeviceType type = OrtMemoryInfoDeviceType_CPU;
  if (memory != nullptr) api_.MemoryInfoGetDeviceType(memory, &type);
  return type != OrtMemoryInfoDeviceType_CPU;
}

Result<Observation> OrtHarness::observe(const Scenario& scenario, const SessionSetup& setup) const {
  Observation seen;
  LogReader reader(scenario.model, setup.device_of_provider);
  const auto read_trace = [&] { return reader.read(setup.trace != nullptr ? setup.trace->take() : ""); };

  auto session = create_session(scenario, setup, seen.dropped_claims);
  FAKENPU_TRY(read_trace());
  reader.log.ends.push_back(reader.log.entries.size());
  if (session) {
    FAKENPU_LET(assigned, assignment(session->get()));
    seen.steps = std::move(assigned);
    std::vector<Result<std::vector<Tensor>>> outputs(scenario.runs.size());
    Result<> readable;
    // A provider that is not ours may wait for another run by spinning.
    perform_runs(scenario.runs,
                 {.run = [&](std::size_t i) { outputs[i] = run(session->get(), scenario.model, scenario.runs[i]); },
                  .update_log = [&] { readable = readable.and_then(read_trace); },
                  .turn_seconds_max = setup.trace == nullptr ? std::optional(0.1) : std::nullopt},
                 reader.log, seen);
    FAKENPU_TRY(readable);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      seen.runs.push_back(
          outputs[i] ? RunResult{.outputs = std::move(*outputs[i])}
                     : RunResult{error_of(outputs[i].error().message, reader.log, i + 1, Status::invalid_input)});
    }
    session->reset();
    FAKENPU_TRY(read_trace());
  } else {
    seen.prepare_error = error_of(session.error().message, reader.log, 0, Status::compile_failed);
  }
  if (setup.trace != nullptr) seen.log = std::move(reader.log);
  return seen;
}

Result<OrtHandle<OrtSession>> OrtHarness::create_session(const Scenario& scenario, const SessionSetup& setup,
                                                         std::optional<std::string>& dropped_claims) const {
  FAKENPU_LET(owned, make_plain_session_options(api_));
  OrtSessionOptions* options = owned.get();
  FAKENPU_TRY(ort_check(api_, api_.EnableMemPattern(options)));
  FAKENPU_TRY(ort_check(api_, api_.SetUserLoggingFunction(options, note_dropped_claims, &dropped_claims)));
  FAKENPU_TRY(ort_check(api_, api_.SetSessionLogSeverityLevel(options, ORT_LOGGING_LEVEL_WARNING)));
  FAKENPU_TRY(ort_check(api_, api_.AddSessionConfigEntry(options, "session.record_ep_graph_assignment_info", "1")));
  if (std::ranges::any_of(scenario.runs, &Run::concurrent)) FAKENPU_TRY(use_turn_allocator(api_, env_.get(), options));
  if (!setup.host_cpu)
    FAKENPU_TRY(ort_check(api_, api_.AddSessionConfigEntry(options, "session.disable_cpu_ep_fallback", "1")));
  if (setup.optimize) FAKENPU_TRY(ort_check(api_, api_.SetSessionGraphOptimizationLevel(options, ORT_ENABLE_ALL)));
  if (needs_precise_integer_kernels(scenario))
    FAKENPU_TRY(ort_check(api_, api_.AddSessionConfigEntry(options, "session.x64quantprecision", "1")));
  if (!setup.disabled_optimizers.empty()) {
    const std::string names = fmt::format("{}", fmt::join(setup.disabled_optimizers, ";"));
    FAKENPU_TRY(ort_check(
        api_, api_.AddSessionConfigEntry(options, "optimization.disable_specified_optimizers", names.c_str())));
  }
  for (const ProviderUse& provider : setup.providers) {
    std::vector<const char*> keys;
    std::vector<const char*> values;
    for (const auto& [key, value] : provider.options) {
      keys.push_back(key.c_str());
      values.push_back(value.c_str());
    }
    FAKENPU_TRY(
        ort_check(api_, api_.SessionOptionsAppendExecutionProvider_V2(options, env_.get(), &provider.device, 1,
                                                                      keys.data(), values.data(), keys.size())));
  }
  const std::string bytes = model_bytes(scenario);
  return ort_create(api_, api_.ReleaseSession, api_.CreateSessionFromArray, env_.get(), bytes.data(), bytes.size(),
                    options);
}

Result<std::vector<PlacedStep>> OrtHarness::assignment(const OrtSession* session) const {
  const OrtEpAssignedSubgraph* const* parts = nullptr;
  std::size_t part_count = 0;
  FAKENPU_TRY(ort_check(api_, api_.Session_GetEpGraphAssignmentInfo(session, &parts, &part_count)));
  std::vector<PlacedStep> steps;
  for (const OrtEpAssignedSubgraph* part : std::span(parts, part_count)) {
    const char* name = nullptr;
    FAKENPU_TRY(ort_check(api_, api_.EpAssignedSubgraph_GetEpName(part, &name)));
    steps.push_back({.device = name});
    const OrtEpAssignedNode* const* nodes = nullptr;
    std::size_t node_count = 0;
    FAKENPU_TRY(ort_check(api_, api_.EpAssignedSubgraph_GetNodes(part, &nodes, &node_count)));
    for (const OrtEpAssignedNode* node : std::span(nodes, node_count)) {
      FAKENPU_TRY(ort_check(api_, api_.EpAssignedNode_GetName(node, &name)));
      steps.back().nodes.emplace_back(name);
      const char* domain = nullptr;
      FAKENPU_TRY(ort_check(api_, api_.EpAssignedNode_GetDomain(node, &domain)));
      FAKENPU_TRY(ort_check(api_, api_.EpAssignedNode_GetOperatorType(node, &name)));
      steps.back().ops.push_back(qualified_op({.op = name, .domain = domain}));
    }
  }
  return steps;
}

Result<std::vector<Tensor>> OrtHarness::run(OrtSession* session, const Model& model, const Run& request) const {
  std::vector<OrtHandle<OrtValue>> owned;
  std::vector<const char*> input_names;
  std::vector<const OrtValue*> inputs;
  for (const Input& input : request.inputs) {
    FAKENPU_LET(value, to_ort_value(api_, input.tensor));
    input_names.push_back(input.name.c_str());
    inputs.push_back(owned.emplace_back(std::move(value)).get());
  }
  std::vector<const char*> output_names;
  for (const ValueId output : model.main().outputs) output_names.push_back(model.values[output].name.c_str());

  std::vector<OrtValue*> results(output_names.size());
  const auto done = ort_check(api_, api_.Run(session, nullptr, input_names.data(), inputs.data(), inputs.size(),
                                             output_names.data(), output_names.size(), results.data()));
  for (OrtValue* result : results) owned.emplace_back(result, OrtRelease{api_.ReleaseValue});
  FAKENPU_TRY(done);
  std::vector<Tensor> outputs;
  for (const OrtValue* result : results) {
    // An output that was never written stays absent, which `same-results` reports.
    outputs.push_back(result == nullptr ? Tensor() : from_ort_value(api_, result).value_or(Tensor()));
  }
  return outputs;
}

}  // namespace fakenpu
