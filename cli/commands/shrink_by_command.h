#pragma once

#include <cstddef>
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
};

// Nothing if the command succeeds on every run of the scenario. An error if it cannot be run.
Result<std::optional<CommandShrunk>> shrink_by_command(const Scenario& scenario, const std::string& command,
                                                       const Operators& operators, const WorkerOptions& workers,
                                                       double deadline);

// Writes the model and, in its folder, the inputs of the first run as input_0.pb, input_1.pb and so on.
Result<> write_test_case(const Scenario& scenario, const std::string& model_path);

// The reverse, for inputs beside the model or in its test_data_set_0. Returns their folder, or nothing if there are
// none; the scenario is then left as it is.
Result<std::optional<std::string>> read_test_inputs(const std::string& model_path, Scenario& scenario);

}  // namespace fakenpu
