#pragma once

#include "fuzz/campaign/harness.h"

namespace fakenpu {

// Tries the model of `fuzz --model` and its runs on the host CPU alone, since a campaign in which no run ends well
// compares no result and so passes. An error if the model is at fault, and a warning if the inputs may be.
Result<> try_model(const Scenario& given, const Operators& operators, const WorkerOptions& workers);

}  // namespace fakenpu
