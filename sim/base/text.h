#pragma once

#include <span>
#include <string>
#include <string_view>

namespace fakenpu {

// Text that is safe on a terminal: control characters become escapes such as \x1b.
std::string printable(std::string_view text);

// The same, but line breaks stay.
std::string printable_lines(std::string_view text);

// ` (did you mean "max_dim"?)` for the nearest known word, or nothing if none is near.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> known);

}  // namespace fakenpu
