#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "fuzz/known_faults/list.h"

namespace fakenpu {

// Case `index` of a campaign, without the triggers of the faults with these ids. One case in 16 keeps them, since
// other faults may need the same things.
Scenario steer_round(std::span<const std::string> ids, const FaultList& list, std::uint64_t index, Scenario scenario,
                     const Operators& operators);

}  // namespace fakenpu
