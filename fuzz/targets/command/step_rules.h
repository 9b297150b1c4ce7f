#pragma once

#include <optional>
#include <span>
#include <string>

#include "fuzz/targets/command/request.h"

namespace fakenpu {

// For a runtime that is handed claims. Those leave out what a device's rules about whole steps make it give up in our
// own plan, but the runtime may cut the rest differently. Names a device whose rules its steps break, or may break.
std::optional<std::string> device_against_its_rules(std::span<const PlacedStep> steps, const Scenario& scenario,
                                                    const AdapterRequest& request);

}  // namespace fakenpu
