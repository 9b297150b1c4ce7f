#pragma once

#include <string>
#include <string_view>

namespace fakenpu::yaml {

// The usual cause of one of yaml-cpp's errors, which its message does not name. Empty if there is none.
// `open_line` is where the innermost unfinished list or map starts.
std::string syntax_hint(std::string_view message, std::string_view text, int line, int open_line);

}  // namespace fakenpu::yaml
