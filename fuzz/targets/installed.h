#pragma once

#include <string>

#include "sim/base/result.h"

// What was built or installed with this program.
namespace fakenpu {

// The plugin for ONNX Runtime.
Result<std::string> plugin_path();

// The folder that holds the Python package. In a build tree it is a link to the checkout's.
Result<std::string> python_folder();

}  // namespace fakenpu
