#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fuzz/known_faults/list.h"

namespace fakenpu {

// The faults that known_faults.yaml lists for a target of this name, such as "ort 1.24.2". None for any other target.
std::vector<KnownFault> known_faults(std::string_view target_name);

// The id of the listed fault that explains the finding, or nothing.
std::string recognise_fault(std::string_view target_name, const Scenario& scenario, const Finding& finding);

}  // namespace fakenpu
