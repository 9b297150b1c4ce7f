#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "drivers_fake/hosted/log_lines.h"
#include "fuzz/targets/ort/setup.h"
#include "sim/onnx/runtime/ort_api.h"
#include "support/process/memory_file.h"

namespace fakenpu {

struct ProviderUse {
  const OrtEpDevice* device = nullptr;
  KeyValues options;
};

// With the defaults, this is ONNX Runtime alone.
struct SessionSetup {
  std::vector<ProviderUse> providers;
  bool host_cpu = true;
  bool optimize = false;
  std::vector<std::string> disabled_optimizers;
  const MemoryFile* trace = nullptr;  // the file that the fakes write
  std::map<std::string, DeviceId> device_of_provider;
};

// A loaded ONNX Runtime and its environment.
class OrtHarness {
 public:
  OrtHarness(const OrtApi& api, OrtHandle<OrtEnv> env) : api_(api), env_(std::move(env)) {}

  // The plugin's device under this name; registers the library if the process has not yet.
  Result<const OrtEpDevice*> fake_device(const std::string& name, const std::string& plugin) const;
  // Registers a user's library, and gives its NPU or else its first device.
  Result<const OrtEpDevice*> users_device(const std::string& library) const;
  bool has_device_memory(const OrtEpDevice* device) const;

  // One session from its creation to its release. Its steps are as ONNX Runtime reports them: by provider name, in no
  // order. An error here is ours; those of ONNX Runtime are in the observation.
  Result<Observation> observe(const Scenario& scenario, const SessionSetup& setup) const;

 private:
  std::vector<const OrtEpDevice*> devices() const;
  Result<OrtHandle<OrtSession>> create_session(const Scenario& scenario, const SessionSetup& setup,
                                               std::optional<std::string>& dropped_claims) const;
  Result<std::vector<PlacedStep>> assignment(const OrtSession* session) const;
  Result<std::vector<Tensor>> run(OrtSession* session, const Model& model, const Run& request) const;

  const OrtApi& api_;
  OrtHandle<OrtEnv> env_;
};

}  // namespace fakenpu
