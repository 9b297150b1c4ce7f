#pragma once

#include <string>
#include <vector>

namespace fakenpu {

// The properties that `CheckedWork::unjudged` can name, sorted.
std::vector<std::string> property_names();

}  // namespace fakenpu
