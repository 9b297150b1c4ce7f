#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "drivers_fake/profile/node_view.h"

// The conditions under `require`, such as "in1.shape[0] == out0.shape[1]". docs/profiles.md gives the language.
namespace fakenpu {

// What is wrong with the text as a condition on this operator, if anything.
std::optional<std::string> mistake_in_condition(std::string_view condition, std::string_view op);

// A condition with a mistake never holds.
bool condition_holds(std::string_view condition, const NodeView& view);

}  // namespace fakenpu
