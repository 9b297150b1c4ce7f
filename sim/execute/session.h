#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/result.h"
#include "sim/execute/trace.h"
#include "sim/partition/planner.h"

namespace fakenpu {

// What a session works with. The drivers and the operators must outlive it.
struct Runtime {
  Drivers drivers;
  const Operators* operators = nullptr;
  Heuristic heuristic;
  Options options;
  // Where the outputs of steps go. Called from every thread that runs the session.
  std::function<Buffer(std::size_t)> allocate = allocate_buffer;
};

struct NamedTensor {
  std::string name;
  Tensor tensor;

  bool operator==(const NamedTensor&) const = default;
};

struct NamedBuffer {
  std::string name;
  Buffer buffer;
};

struct RunRequest {
  std::vector<NamedTensor> inputs;
  std::vector<NamedBuffer> output_buffers;  // the caller's own; the runtime allocates the other outputs
};

struct RunResult {
  std::optional<Error> error;
  // In the model's order. Also filled in after `output_too_small`, which is how the caller learns the shapes.
  std::vector<Tensor> outputs;
  int fallbacks = 0;  // steps that this run moved to another device
  Trace trace;
};

class Session;

struct Prepared {
  Result<std::unique_ptr<Session>> session;
  std::shared_ptr<const Planning> planning;  // never null
  IdVector<StepId, DeviceId> placement;      // after compile fallback; complete only with a session
  Trace trace;
};

// Plans the model and compiles each step. The session keeps no reference to `model`.
Prepared prepare(const Model& model, Runtime runtime);

// A compiled model. Runs may be concurrent, and a failed run does not spoil the next.
class Session {
 public:
  virtual ~Session() = default;

  virtual RunResult run(const RunRequest& request) = 0;
};

}  // namespace fakenpu
