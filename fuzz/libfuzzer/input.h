#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

namespace fakenpu {

// Scenarios and profiles can name other files. Without slashes they name none outside the folder that the fuzzer runs
// in, so a crash depends on its input alone.
inline std::string without_slashes(const char* data, std::size_t size) {
  std::string text(data, size);
  std::ranges::replace(text, '/', '_');
  return text;
}

}  // namespace fakenpu
