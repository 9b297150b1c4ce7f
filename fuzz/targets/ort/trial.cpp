#include "fuzz/targets/ort/trial.h"

#include <algorithm>
#include <atomic>
#include <span>

#include "drivers_fake/hosted/log_lines.h"
#include "fuzz/targets/ort/runs.h"
#include "fuzz/targets/sessions.h"
#include "sim/base/enum_names.h"
#include "sim/base/fail.h"

namespace fakenpu {
namespace {

// ONNX Runtime's codes say little, so the status is the one that a fake gave it, or else goes by the message.
Error error_of(const std::string& message, const Log& log, std::size_t phase, Status otherwise) {
  const auto own = std::span(log.entries).first(log.ends[phase]).subspan(phase > 0 ? log.ends[phase - 1] : 0);
  const auto failure = std::ranges::find(own, EntryKind::failure, &LogEntry::kind);
  const bool breaks_promise = std::ranges::any_of(own, [](const LogEntry& entry) {
    return std::ranges::contains(entry.refusals, layout_rule, &RefusedNode::rule);
  });
  const Status status = failure != own.end()                                                  ? failure->status
                        : breaks_promise                                                      ? Status::unsupported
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
  auto added = register_library(name, *path);
  // A provider may offer a virtual device only to those who ask for it, as this suffix does.
  if (added && added->empty()) {
    FAKENPU_TRY(ort_check(api_, api_.UnregisterExecutionProviderLibrary(env_.get(), name.c_str())));
    added = register_library(name + ".virtual", *path);
  }
  if (!added) return fail(Status::invalid_input, "{}: not a plugin provider: {}", library, added.error().message);
  if (added->empty()) return fail(Status::invalid_input, "{}: the provider offers no device on this machine", library);
  return best_of(*added);
}

// Gives the devices that are new.
Result<std::vector<const OrtEpDevice*>> OrtHarness::register_library(const std::string& name,
                                                                     const std::string& path) const {
  const std::vector<const OrtEpDevice*> before = devices();
  FAKENPU_TRY(ort_check(api_, api_.RegisterExecutionProviderLibrary(env_.get(), name.c_str(), path.c_str())));
  std::vector<const OrtEpDevice*> added = devices();
  std::erase_if(added, [&](const OrtEpDevice* device) { return std::ranges::contains(before, device); });
  return added;
}

const OrtEpDevice* OrtHarness::best_of(const std::vector<const OrtEpDevice*>& offered) const {
  const auto npu = std::ranges::find(offered, OrtHardwareDeviceType_NPU, [&](const OrtEpDevice* device) {
    return api_.HardwareDevice_Type(api_.EpDevice_Device(device));
  });
  return npu != offered.end() ? *npu : offered[0];
}

const OrtEpDevice* OrtHarness::builtin_device(const std::string& name) const {
  std::vector<const OrtEpDevice*> offered = devices();
  std::erase_if(offered, [&](const OrtEpDevice* device) {
    return short_provider_name(api_.EpDevice_EpName(device)) != short_provider_name(name);
  });
  return offered.empty() ? nullptr : best_of(offered);
}

const OrtMemoryInfo* OrtHarness::device_memory(const OrtEpDevice* device) const {
  const OrtMemoryInfo* memory =
      device != nullptr ? api_.EpDevice_MemoryInfo(device, OrtDeviceMemoryType_DEFAULT) : nullptr;
  OrtMemoryInfoDeviceType type = OrtMemoryInfoDeviceType_CPU;
  if (memory != nullptr) api_.MemoryInfoGetDeviceType(memory, &type);
  return type != OrtMemoryInfoDeviceType_CPU ? memory : nullptr;
}

// That of the first provider that has some, if the scenario asks for it. Null stands for the host's.
const OrtMemoryInfo* OrtHarness::output_memory(const Scenario& scenario, const SessionSetup& setup) const {
  for (const ProviderUse& provider : setup.providers) {
    const OrtMemoryInfo* memory = device_memory(provider.device);
    if (memory != nullptr && scenario.io_binding == IoBinding::device) return memory;
  }
  return nullptr;
}

Result<Observation> OrtHarness::observe(const Scenario& scenario, const SessionSetup& setup) const {
  Observation seen;
  LogReader reader(scenario.model, setup.device_of_provider);
  const auto read_trace = [&] { return reader.read(setup.trace != nullptr ? setup.trace->take() : ""); };

  auto session = open_session(api_, env_.get(), scenario, setup, seen.dropped_claims);
  FAKENPU_TRY(read_trace());
  reader.log.ends.push_back(reader.log.entries.size());
  if (session) {
    seen.steps = std::move(session->parts);
    SessionRunner runner(api_, env_.get(), session->session.get(), scenario, output_memory(scenario, setup));
    std::vector<Result<std::vector<Tensor>>> outputs(scenario.runs.size());
    Result<> readable;
    // A provider that is not ours may wait for another run by spinning.
    perform_runs(scenario.runs,
                 {.run = [&](std::size_t i) { outputs[i] = runner.run(scenario.runs[i]); },
                  .update_log = [&] { readable = readable.and_then(read_trace); },
                  .turn_seconds_max = setup.trace == nullptr ? std::optional(0.1) : std::nullopt},
                 reader.log, seen);
    FAKENPU_TRY(readable);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      seen.runs.push_back(
          outputs[i] ? RunResult{.outputs = std::move(*outputs[i])}
                     : RunResult{error_of(outputs[i].error().message, reader.log, i + 1, Status::invalid_input)});
    }
    runner.release_bindings();
    session->session.reset();
    FAKENPU_TRY(read_trace());
  } else if (setup.trace == nullptr && session.error().message.contains("returned a NULL EPContext node")) {
    seen.skipped = "the provider makes no EPContext nodes, so there is no compiled model to reload";
  } else {
    seen.prepare_error = error_of(session.error().message, reader.log, 0, Status::compile_failed);
  }
  if (setup.trace != nullptr) seen.log = std::move(reader.log);
  return seen;
}

}  // namespace fakenpu
