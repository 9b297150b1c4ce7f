#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/base/result.h"

// The shell commands that start adapters.
namespace fakenpu {

struct BundledAdapter {
  std::string_view module;       // in the Python package
  std::string_view environment;  // the stem of the file in ci/envs/ that pins its runtime
};

// The command, with our Python package first on its PYTHONPATH.
std::string with_python_package(const std::string& command);

enum class Install : std::uint8_t { never, if_missing };

// Without `python`, a checkout uses the pinned environment, and an installed fakenpu uses python3.
Result<std::string> bundled_command(const BundledAdapter& adapter, const std::string& python,
                                    Install install = Install::never);

}  // namespace fakenpu
