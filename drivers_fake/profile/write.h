#pragma once

#include <string>

#include "drivers_fake/profile/profile.h"

namespace fakenpu {

// As an entry of a scenario's `devices`: on one line if that is short. Defaults are left out.
std::string to_yaml_entry(const Profile& profile);

}  // namespace fakenpu
