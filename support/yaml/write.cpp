#include "support/yaml/write.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/yaml/node.h"

namespace fakenpu::yaml {
namespace {

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

bool can_be_plain(std::string_view text) {
  const auto harmless = [](char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || std::string_view("./- ").contains(c);
  };
  if (text.empty() || !is_letter(text.front()) || text.back() == ' ' || !std::ranges::all_of(text, harmless))
    return false;
  const Node probe{.scalar = std::string(text)};
  return !probe.as_boolean() && !probe.as_number() && text != "null" && text != "Null" && text != "NULL";
}

// Indents every line but the first and the empty ones.
std::string indented(std::string_view text) {
  std::string shifted;
  for (std::size_t i = 0; i < text.size(); ++i) {
    shifted += text[i];
    if (text[i] == '\n' && i + 1 < text.size() && text[i + 1] != '\n') shifted += "  ";
  }
  return shifted;
}

std::string with_yaml_spelling(double value, std::string digits) {
  if (std::isnan(value)) return ".nan";
  if (std::isinf(value)) return value > 0 ? ".inf" : "-.inf";
  if (digits == "-0") return "-0.0";
  // YAML 1.1 readers take 1e-05 for text.
  if (digits.contains('e') && !digits.contains('.')) digits.insert(digits.find('e'), ".0");
  return digits;
}

// YAML allows an implicit key 1,024 characters.
bool is_long_key(std::string_view key) { return key.size() > 1000; }

}  // namespace

std::string quote(std::string_view text) {
  if (can_be_plain(text)) return std::string(text);
  if (!text.contains('\'') && std::ranges::none_of(text, is_control)) return fmt::format("'{}'", text);
  std::string escaped = "\"";
  for (const char c : text) {
    if (c == '\n') {
      escaped += "\\n";
    } else if (is_control(c)) {
      escaped += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      if (c == '"' || c == '\\') escaped += '\\';
      escaped += c;
    }
  }
  return escaped + '"';
}

std::string block(std::string_view text) {
  const bool ends_line = text.ends_with('\n');
  const std::string_view body = text.substr(0, text.size() - (ends_line ? 1 : 0));
  if (!body.contains('\n') || body.starts_with(' ') || body.starts_with('\n') || body.ends_with('\n') ||
      body.ends_with(' ') || std::ranges::any_of(body, [](char c) { return is_control(c) && c != '\n'; })) {
    return quote(text);
  }
  return fmt::format("|{}\n{}", ends_line ? "" : "-", body);
}

std::string number(double value) { return with_yaml_spelling(value, fmt::to_string(value)); }

std::string number(float value) { return with_yaml_spelling(value, fmt::to_string(value)); }

std::string flag(bool value) { return value ? "true" : "false"; }

void Map::add(std::string_view key, std::string_view value) { entries_.push_back({quote(key), std::string(value)}); }

void Map::add(int key, std::string_view value) { entries_.push_back({std::to_string(key), std::string(value)}); }

void Map::add_flow(std::string_view key, const Map& other) {
  if (!other.empty()) add(key, other.flow());
}

void Map::add_block(std::string_view key, const Map& other) {
  if (!other.empty()) add(key, '\n' + other.lines());
}

std::string Map::flow() const {
  std::string text = "{";
  for (const auto& [key, value] : entries_) {
    text += fmt::format("{}{}{}: {}", text.size() > 1 ? ", " : "", is_long_key(key) ? "? " : "", key, value);
  }
  return text + "}";
}

std::string Map::lines() const {
  std::string text;
  for (const auto& [key, value] : entries_) {
    if (!text.empty()) text += '\n';
    text += is_long_key(key) ? fmt::format("? {}\n", key) : key;
    text += (value.starts_with('\n') ? ":" : ": ") + indented(value);
  }
  return text;
}

std::string items(const std::vector<std::string>& texts) {
  std::string text;
  for (const std::string& item : texts) text += "\n- " + indented(item);
  return texts.empty() ? "[]" : text;
}

}  // namespace fakenpu::yaml
