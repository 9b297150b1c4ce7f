#pragma once

#include <string_view>

#include "drivers_fake/profile/profile.h"
#include "sim/base/result.h"

namespace fakenpu {

// A plugin's option `profile`: a bundled name, a path or YAML text. Where it is empty, FAKENPU_PROFILE gives it.
// The operators of `model` are never taken for misspelt.
Result<Profile> read_profile_option(std::string_view option, const Model* model = nullptr);

}  // namespace fakenpu
