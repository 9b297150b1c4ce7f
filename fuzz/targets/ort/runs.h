#pragma once

#include <mutex>
#include <vector>

#include "scenarios/format/scenario.h"
#include "sim/onnx/runtime/ort_api.h"

namespace fakenpu {

// The runs of one session. With `io_binding` they reuse one binding, as an application's do, and
// those that overlap have one each.
class SessionRunner {
 public:
  // Bound outputs are asked for in `output_memory`, or in the host's if that is null.
  SessionRunner(const OrtApi& api, OrtEnv* env, OrtSession* session, const Scenario& scenario,
                const OrtMemoryInfo* output_memory);

  // The errors are those of ONNX Runtime.
  Result<std::vector<Tensor>> run(const Run& request);
  // Call it before the session is released.
  void release_bindings() { idle_bindings_.clear(); }

 private:
  using Values = std::vector<OrtHandle<OrtValue>>;

  Result<Values> run_plainly(const Run& request, const Values& inputs) const;
  Result<Values> run_bound(const Run& request, const Values& inputs);
  Result<Values> run_with(OrtIoBinding* binding, const Run& request, const Values& inputs) const;
  Result<Tensor> read(const OrtValue* value) const;

  const OrtApi& api_;
  OrtEnv* env_;
  OrtSession* session_;
  const Scenario& scenario_;
  const OrtMemoryInfo* output_memory_;
  std::vector<ValueId> outputs_;  // the model's, each once
  std::mutex mutex_;
  std::vector<OrtHandle<OrtIoBinding>> idle_bindings_;
};

}  // namespace fakenpu
