#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "sim/base/result.h"

namespace fakenpu {

// The whole file. Errors name the path; a file above `bytes_max` is `limit_exceeded`.
Result<std::string> read_file(const std::string& path, std::size_t bytes_max);

// Creates missing folders. Readers see the old file or the whole new one, never a part.
Result<> write_file(const std::string& path, std::string_view contents);

}  // namespace fakenpu
