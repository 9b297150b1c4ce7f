#pragma once

#include <string_view>
#include <vector>

#include "fuzz/known_faults/list.h"

namespace fakenpu {

// The faults that known_faults.yaml lists for a target of this name, such as "ort 1.24.2". None for any other target.
std::vector<KnownFault> known_faults(std::string_view target_name);

}  // namespace fakenpu
