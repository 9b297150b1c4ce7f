#pragma once

#include <string>
#include <string_view>

namespace fakenpu {

// Text for HTML, SVG or XML, as content or in a quoted attribute. What XML forbids (control characters, bytes that
// are not UTF-8) becomes an escape such as \x1b. Line breaks stay.
std::string escape_markup(std::string_view text);

// One word for a POSIX shell, quoted only if it has to be.
std::string shell_word(std::string_view text);

// Likewise, and never taken for a flag.
std::string shell_path(std::string_view path);

}  // namespace fakenpu
