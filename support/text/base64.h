#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fakenpu {

// RFC 4648's standard alphabet, with padding.
std::string to_base64(std::string_view bytes);

// The padding is optional. Nothing if the text has any other character, or a length that no bytes give.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace fakenpu
