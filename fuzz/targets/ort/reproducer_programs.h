#pragma once

#include <string>
#include <string_view>

// The parts of a reproducer that are the same for every finding. They go before and after its data, and leave
// `session`, `placement`, `outputs`, `errors` and `calls` for its check.
namespace fakenpu {

struct PythonProgram {
  std::string_view argument;  // what the script's own argument is
  std::string head;           // defines `value` and `raw_value`, which make inputs
  std::string body;
};

// For a plugin, in Python's `onnxruntime`. `raw_value` is for types that numpy lacks.
PythonProgram package_program(bool needs_raw_value);

// For a provider that is built into a library, which Python's package may well lack. It calls that library's C API.
PythonProgram library_program();

}  // namespace fakenpu
