#include "support/text/base64.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace fakenpu {
namespace {

constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// -1 for a character that is no digit.
constexpr auto base64_values = [] {
  std::array<std::int8_t, 256> values{};
  std::ranges::fill(values, -1);
  for (std::int8_t i = 0; i < 64; ++i) values[base64_digits[i]] = i;
  return values;
}();

}  // namespace

std::string to_base64(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size() / 3 * 4 + 4);
  std::uint32_t bits = 0;
  int count = 0;
  for (const unsigned char byte : bytes) {
    bits = bits << 8 | byte;
    for (count += 8; count >= 6;) text += base64_digits[bits >> (count -= 6) & 63];
  }
  if (count > 0) text += base64_digits[bits << (6 - count) & 63];
  return text.append((4 - text.size() % 4) % 4, '=');
}

std::optional<std::string> from_base64(std::string_view text) {
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  if (text.size() % 4 == 1) return std::nullopt;
  std::string bytes;
  bytes.reserve(text.size() / 4 * 3 + 2);
  std::uint32_t bits = 0;
  int count = 0;
  for (const unsigned char digit : text) {
    if (base64_values[digit] < 0) return std::nullopt;
    bits = bits << 6 | static_cast<std::uint32_t>(base64_values[digit]);
    if (count += 6; count >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

}  // namespace fakenpu
