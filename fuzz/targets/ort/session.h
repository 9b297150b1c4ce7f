#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/targets/ort/setup.h"
#include "sim/onnx/runtime/ort_api.h"
#include "support/process/memory_file.h"

namespace fakenpu {

class ScratchFolder;

struct ProviderUse {
  const OrtEpDevice* device = nullptr;
  KeyValues options;
  std::string builtin;  // its name, if ONNX Runtime lists no device for it
};

// With the defaults, this is ONNX Runtime alone.
struct SessionSetup {
  std::vector<ProviderUse> providers;
  bool host_cpu = true;
  bool optimize = false;
  bool may_compile = true;
  std::vector<std::string> disabled_optimizers;
  const MemoryFile* trace = nullptr;  // the file that the fakes write
  std::map<std::string, DeviceId> device_of_provider;
};

struct OpenSession {
  std::shared_ptr<ScratchFolder> files;  // of the compiled model, which a provider may read at any time
  OrtHandle<OrtSession> session;
  std::vector<PlacedStep> parts;  // as ONNX Runtime reports them for the original model
};

// The session that the scenario's runs go to. With `reload` and a provider, it is one that loads the compiled model.
// `dropped_claims` must outlive it. The errors are those of ONNX Runtime; a failure of ours is thrown.
Result<OpenSession> open_session(const OrtApi& api, OrtEnv* env, const Scenario& scenario, const SessionSetup& setup,
                                 std::optional<std::string>& dropped_claims);

}  // namespace fakenpu
