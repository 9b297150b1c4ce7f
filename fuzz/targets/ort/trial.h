#pragma once

#include <optional>
#include <string>
#include <vector>

#include "drivers_fake/onnxruntime/records/record.h"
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
  const MemoryFile* trace = nullptr;  // the file that the fakes write
};

// Creating the session, or one run.
struct Attempt {
  std::optional<std::string> error;  // ONNX Runtime's message
  std::vector<Record> records;       // what the fakes wrote meanwhile
  std::vector<Tensor> outputs;
};

// One session from its creation to its release.
struct Trial {
  Attempt creation;
  std::vector<PlacedStep> assignment;  // as ONNX Runtime reports it: by provider name, in no order
  std::vector<Attempt> runs;
  std::vector<Record> last_records;  // written on release
  std::vector<std::string> log;      // warnings and errors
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

  // An error here is ours; those of ONNX Runtime are in the trial.
  Result<Trial> attempt(const Scenario& scenario, const SessionSetup& setup) const;

 private:
  std::vector<const OrtEpDevice*> devices() const;
  Result<OrtHandle<OrtSession>> create_session(const Scenario& scenario, const SessionSetup& setup,
                                               std::vector<std::string>& log) const;
  Result<std::vector<PlacedStep>> assignment(const OrtSession* session) const;
  Result<std::vector<Tensor>> run(OrtSession* session, const Model& model, const Run& request) const;

  const OrtApi& api_;
  OrtHandle<OrtEnv> env_;
};

}  // namespace fakenpu
