#pragma once

#include <string>

#include "sim/base/result.h"

struct OrtApi;

namespace fakenpu {

struct OrtLibrary {
  const OrtApi* api = nullptr;
  std::string version;
};

// Loads a libonnxruntime.so, 1.24 or later, for the life of the process. An empty path means the one that fakenpu
// was built or installed with.
Result<OrtLibrary> load_ort_library(const std::string& path = {});

}  // namespace fakenpu
