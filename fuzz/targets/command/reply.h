#pragma once

#include <string>
#include <string_view>

#include "fuzz/targets/command/request.h"

namespace fakenpu {

// An error if the line is no reply. Whether it has the right number of runs and outputs is for `check` to say.
Result<Observation> read_observation(std::string_view line, const Scenario& scenario, const AdapterRequest& request,
                                     const Traits& traits);

// The rule that the adapter gave with this error.
std::string rule_of(const Error& error);

}  // namespace fakenpu
