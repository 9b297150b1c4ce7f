#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "drivers_fake/profile/profile.h"
#include "sim/base/result.h"

namespace fakenpu {

struct BundledProfile {
  std::string_view name;
  std::string_view text;  // the YAML file, compiled in so that it is found wherever the code runs
};

std::vector<BundledProfile> bundled_profiles();

// A bundled name, or the path of a profile file. Errors give file, line and cause.
// The operators of `model` are never taken for misspelt.
Result<Profile> load_profile(const std::string& name_or_path, const Model* model = nullptr);

// YAML text; `source` is its name in errors.
Result<Profile> parse_profile(std::string_view text, std::string_view source = "profile", const Model* model = nullptr);

std::string to_yaml(const Profile& profile);

}  // namespace fakenpu
