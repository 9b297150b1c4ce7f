#pragma once

#include <string>
#include <vector>

#include "fuzz/targets/ort/session.h"

namespace fakenpu {

// A loaded ONNX Runtime and its environment.
class OrtHarness {
 public:
  OrtHarness(const OrtApi& api, OrtHandle<OrtEnv> env) : api_(api), env_(std::move(env)) {}

  // The plugin's device under this name; registers the library if the process has not yet.
  Result<const OrtEpDevice*> fake_device(const std::string& name, const std::string& plugin) const;
  // Registers a user's library, and gives its NPU or else its first device.
  Result<const OrtEpDevice*> users_device(const std::string& library) const;
  // The device of a provider that is built into the library; null if it lists none, as many do not.
  const OrtEpDevice* builtin_device(const std::string& name) const;
  // Null if the device has none of its own.
  const OrtMemoryInfo* device_memory(const OrtEpDevice* device) const;

  // One session from its creation to its release. Its steps are as ONNX Runtime reports them: by provider name, in no
  // order. An error here is ours; those of ONNX Runtime are in the observation.
  Result<Observation> observe(const Scenario& scenario, const SessionSetup& setup) const;

 private:
  std::vector<const OrtEpDevice*> devices() const;
  const OrtEpDevice* best_of(const std::vector<const OrtEpDevice*>& offered) const;
  Result<std::vector<const OrtEpDevice*>> register_library(const std::string& name, const std::string& path) const;
  const OrtMemoryInfo* output_memory(const Scenario& scenario, const SessionSetup& setup) const;

  const OrtApi& api_;
  OrtHandle<OrtEnv> env_;
};

}  // namespace fakenpu
