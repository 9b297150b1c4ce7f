#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "fuzz/properties/check.h"
#include "fuzz/targets/target.h"
#include "sim/base/result.h"
#include "sim/ops/operators.h"

namespace fakenpu {

using TargetFactory = std::function<Result<std::unique_ptr<Target>>(TargetKind)>;

// The cores that this process may use.
std::size_t available_cores();

struct WorkerOptions {
  std::size_t jobs = available_cores();
  // Past these a case is a hang or out of memory. If absent, they follow from the size of the scenario.
  std::optional<double> case_seconds;
  std::optional<std::uint64_t> case_megabytes;
  // The extra time for a runtime, provider or heuristic to start.
  double start_seconds = 30;
  // Pass what targets print on to standard error. Its end joins the message of a crash either way.
  bool echo = false;
};

// What it takes to check scenarios in worker processes. Only workers call `make_target`, once for each kind.
struct Harness {
  TargetFactory make_target;
  const Operators& operators;
  WorkerOptions workers;
};

}  // namespace fakenpu
