#pragma once

#include <memory>

#include "fuzz/campaign/harness.h"
#include "fuzz/generate/generator.h"

namespace fakenpu {

// Has the target prepare a fixed round of small models, to learn what it takes and what it cannot run at all.
// Null if that shows nothing, as when each case draws its own devices and the target can run them all.
std::shared_ptr<const generation::Steering> probe_target(const GeneratorOptions& options, const Harness& harness);

}  // namespace fakenpu
