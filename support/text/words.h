#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace fakenpu {

std::string counted(std::uint64_t count, std::string_view noun);  // "1 step", "2 steps"

// Each line of the text after so many spaces, and a line break at the end.
std::string indented(std::string_view text, std::size_t spaces);

}  // namespace fakenpu
