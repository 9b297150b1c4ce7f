#pragma once

#include <optional>
#include <string_view>

#include "drivers_fake/profile/profile.h"

namespace fakenpu {

// What `parse_profile` gives, but quickly, for text laid out as `to_yaml` writes it. Nothing for any other text, and
// for a bad profile: `parse_profile` then has the say.
std::optional<Profile> parse_plain_profile(std::string_view text);

}  // namespace fakenpu
