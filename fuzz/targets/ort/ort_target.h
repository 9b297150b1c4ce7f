#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fuzz/targets/target.h"

namespace fakenpu {

struct OrtTargetOptions {
  std::string library;  // a libonnxruntime.so; empty for the default one
  // A user's plugin provider, which then takes the place of every scenario's devices.
  std::string provider_library;
  std::vector<std::pair<std::string, std::string>> provider_options;
  std::optional<Tolerance> tolerance;  // if absent, the one that docs/onnxruntime.md states
};

// ONNX Runtime with the fakes as plugin providers. Its name is "ort VERSION". A library that cannot be used, or a
// provider that refuses its options, is `invalid_input`. This runs a user's provider, which may crash or hang.
Result<std::unique_ptr<Target>> make_ort_target(const OrtTargetOptions& options = {});

}  // namespace fakenpu
