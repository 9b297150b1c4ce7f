#pragma once

#include <string_view>

// How ONNX Runtime names the nodes that it makes channels last.
namespace fakenpu {

inline constexpr std::string_view nhwc_domain = "com.ms.internal.nhwc";

// Such a node replaces another, whose name it has with "_token_" and a number after it.
inline std::string_view name_before_layout(std::string_view name) { return name.substr(0, name.rfind("_token_")); }

}  // namespace fakenpu
