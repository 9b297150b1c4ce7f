#pragma once

#include <string_view>

#include "drivers_fake/profile/profile.h"
#include "support/yaml/node.h"

namespace fakenpu {

// How `expect.placement` says that the runtime itself runs an If or Loop. No device may have this name.
inline constexpr std::string_view control_name = "control";

// A profile file's root, or an entry of a scenario's `devices`. `name` is for a profile that gives none.
// `model` is the scenario's: the operators that it uses are never taken for misspelt.
// These throw, like the node's own methods.
Profile read_profile(const yaml::Node& node, std::string_view name = "npu", const Model* model = nullptr);
DType read_dtype(const yaml::Node& node);

// The name of a file without folder and extension, which a profile that gives no name takes.
std::string_view stem_of(std::string_view path);

}  // namespace fakenpu
