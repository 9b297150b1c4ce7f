#pragma once

#include <optional>
#include <string>

#include "fuzz/campaign/harness.h"
#include "fuzz/shrink/shrinker.h"
#include "sim/base/result.h"

// `shrink --test-cmd`: a user's shell command decides what still fails.
namespace fakenpu {

struct CommandShrunk {
  Shrunk shrunk;
  std::string outcome;  // how the command fails, on the original and on the result: "exit status 3"
  std::string printed;  // the end of what it prints on the original
};

// Nothing if the command succeeds on every run of the scenario. An error if it cannot be run.
Result<std::optional<CommandShrunk>> shrink_by_command(const Scenario& scenario, const std::string& command,
                                                       const Operators& operators, const WorkerOptions& workers,
                                                       double deadline);

}  // namespace fakenpu
