#pragma once

#include "fuzz/campaign/harness.h"

namespace fakenpu {

// Tries the model of `fuzz --model` and its runs on the host CPU alone. An error if the model is at fault. Otherwise
// `ok` if some run succeeds, or else the status of the first.
Result<Status> try_model(const Scenario& given, const Operators& operators, const WorkerOptions& workers);

}  // namespace fakenpu
