#pragma once

#include <span>
#include <string>
#include <vector>

#include "drivers_fake/profile/profile.h"
#include "fuzz/targets/traits.h"

namespace fakenpu {

// The keys that these devices set and the target does not act on, as in "npu.device_memory". The rest of a profile can
// still be tested there, so reports name these keys and do not skip.
std::vector<std::string> unheeded_keys(const Traits& traits, std::span<const Profile> devices);

}  // namespace fakenpu
