#include "drivers_fake/onnxruntime/records/flow.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace fakenpu {
namespace {

bool is_in_word(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         letter == '_' || letter == '.' || letter == '/' || letter == '+' || letter == '-';
}

}  // namespace

void FlowReader::skip_line() { rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size())); }

std::string_view FlowReader::word() {
  const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_in_word));
  if (word.empty() || word == "-") throw Unreadable();
  rest_.remove_prefix(word.size());
  return word;
}

std::string FlowReader::scalar() {
  if (!sees_quote()) return std::string(word());
  const char quote = rest_[0];
  bool has_escapes = false;
  std::size_t end = 1;
  for (; end < rest_.size() && rest_[end] != quote; ++end) {
    if (static_cast<unsigned char>(rest_[end]) < ' ') throw Unreadable();
    if (rest_[end] != '\\' || quote != '"') continue;
    has_escapes = true;
    ++end;
  }
  if (end >= rest_.size()) throw Unreadable();
  const std::string_view quoted = rest_.substr(0, end + 1);
  rest_.remove_prefix(quoted.size());
  if (!has_escapes) return std::string(quoted.substr(1, end - 1));
  const auto json = nlohmann::json::parse(quoted, nullptr, /*allow_exceptions=*/false);
  if (!json.is_string()) throw Unreadable();
  return json.get<std::string>();
}

void append_json_string(std::string& line, std::string_view text) {
  if (!std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; })) {
    line += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    return;
  }
  line += '"';
  const auto needs_escape = [](char letter) { return letter == '"' || letter == '\\'; };
  for (const char* next = text.begin(); next != text.end();) {
    if (needs_escape(*next)) line += '\\';
    const char* end = std::find_if(next + 1, text.end(), needs_escape);
    line.append(std::exchange(next, end), end);
  }
  line += '"';
}

}  // namespace fakenpu
