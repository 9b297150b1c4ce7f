#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace fakenpu {

// An enum that appears in files and reports has an `enum_names` overload beside it, with its names in order.
template <class Enum>
concept NamedEnum = requires(Enum value) { enum_names(value); };

template <NamedEnum Enum>
std::string_view name_of(Enum value) {
  static constexpr auto names = enum_names(Enum{});
  return names.at(static_cast<std::size_t>(value));
}

template <NamedEnum Enum>
std::optional<Enum> from_name(std::string_view name) {
  static constexpr auto names = enum_names(Enum{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace fakenpu
