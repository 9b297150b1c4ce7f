#pragma once

#include <memory>

#include "fuzz/targets/options.h"

namespace fakenpu {

// With the fakes as its providers.
Traits ort_traits();

// ONNX Runtime with the fakes as plugin providers. Its name is "ort VERSION". A library that cannot be used, or a
// provider that refuses its options, is `invalid_input`. This runs a user's provider, which may crash or hang.
Result<std::unique_ptr<Target>> make_ort_target(const TargetOptions& options = {});

}  // namespace fakenpu
