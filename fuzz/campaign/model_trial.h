#pragma once

#include <string>
#include <vector>

#include "fuzz/campaign/harness.h"

namespace fakenpu {

// Tries the model of `fuzz --model` and its runs on the host CPU alone. An error if the model is at fault. Otherwise a
// line for each run that fails unexpectedly, since the campaign may never compare its results.
Result<std::vector<std::string>> try_model(const Scenario& given, const Operators& operators,
                                           const WorkerOptions& workers);

}  // namespace fakenpu
