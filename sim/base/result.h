#pragma once

#include <array>
#include <cstdint>
#include <expected>
#include <string>
#include <string_view>

namespace fakenpu {

enum class Status : std::uint8_t {
  ok,
  invalid_model,
  invalid_input,
  unsupported,
  invalid_plan,
  compile_failed,
  out_of_bounds,
  output_too_small,
  device_failed,
  bad_driver_reply,
  timeout,
  limit_exceeded,
};

constexpr auto enum_names(Status) {
  return std::to_array<std::string_view>({"ok", "invalid_model", "invalid_input", "unsupported", "invalid_plan",
                                          "compile_failed", "out_of_bounds", "output_too_small", "device_failed",
                                          "bad_driver_reply", "timeout", "limit_exceeded"});
}

// The message says what was wrong, where, and what was expected. A bad file or flag is `invalid_input`.
struct Error {
  Status status = Status::ok;
  std::string message;

  bool operator==(const Error&) const = default;
};

template <class T = void>
using Result = std::expected<T, Error>;

}  // namespace fakenpu
