#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "drivers_fake/profile/profile.h"

// What ONNX's schemas say of the attributes of the default domain. A table, since the plugin may not link libonnx.
namespace fakenpu {

// Whether `attribute_names` is complete for this operator.
bool has_known_attributes(std::string_view op);

// Over all opsets. Empty for an operator that has none, or is not ONNX's.
std::vector<std::string_view> attribute_names(std::string_view op);

// An attribute that a later opset added has, before that, the default it came with.
std::optional<AttributeRule::Choice> attribute_default(std::string_view op, std::string_view attribute, int opset);

}  // namespace fakenpu
