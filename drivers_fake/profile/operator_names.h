#pragma once

#include <optional>
#include <string>
#include <string_view>

// Which names of operators exist, in the form that profiles use: "Relu", "com.microsoft.Gelu".
namespace fakenpu {

// ONNX's, ONNX Runtime's and those of `ssd`.
bool is_known_operator(std::string_view op);

// ONNX's default domain or `ssd`, where an unknown name is always a mistake.
bool is_in_closed_domain(std::string_view op);

struct Doubt {
  std::string hint;      // ` (did you mean "..."?)`, or empty
  bool is_slip = false;  // more likely a known name, mistyped, than an operator of a newer runtime
};

// For an unknown name with a domain. Nothing if the domain is a user's own, where any name may exist.
std::optional<Doubt> doubt_about(std::string_view op);

}  // namespace fakenpu
