#include "support/text/escape.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cctype>

namespace fakenpu {
namespace {

// The length of the first character, or 0 if it is not UTF-8 or is one that XML forbids.
std::size_t xml_character_size(std::string_view text) {
  const char* next = text.data();
  const auto code = boost::locale::utf::utf_traits<char>::decode(next, text.data() + text.size());
  const bool allowed =
      code == '\n' || code == '\t' || (code >= ' ' && code < 0xfffe) || (code > 0xffff && code <= 0x10ffff);
  return allowed ? static_cast<std::size_t>(next - text.data()) : 0;
}

std::string_view entity_of(char c) {
  switch (c) {
    case '&':
      return "&amp;";
    case '<':
      return "&lt;";
    case '>':
      return "&gt;";
    case '"':
      return "&quot;";
    case '\'':
      return "&#39;";
    default:
      return {};
  }
}

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t size = xml_character_size(text);
    if (size == 0) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    } else {
      const std::string_view entity = entity_of(text[0]);
      safe += entity.empty() ? text.substr(0, size) : entity;
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return safe;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./=:,+@").contains(c);
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string shell_path(std::string_view path) { return (path.starts_with('-') ? "./" : "") + shell_word(path); }

}  // namespace fakenpu
