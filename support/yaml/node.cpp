#include "support/yaml/node.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "sim/base/text.h"

namespace fakenpu::yaml {
namespace {

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, text);
}

// True if there was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::optional<std::uint64_t> parse_digits(std::string_view text) {
  const int base = text.starts_with("0x") ? 16 : text.starts_with("0o") ? 8 : 10;
  if (base != 10) text.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

std::optional<double> parse_unsigned_number(std::string_view text) {
  if (is_one_of(text, {".inf", ".Inf", ".INF"})) return HUGE_VAL;
  if (is_one_of(text, {".nan", ".NaN", ".NAN"})) return std::nan("");
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc() && end == text.end() && !text.starts_with('-')) return value;
  if (const auto digits = parse_digits(text)) return static_cast<double>(*digits);
  return std::nullopt;
}

// Also 3.0 and 1e6, where a double holds them exactly.
std::optional<std::uint64_t> parse_magnitude(std::string_view text) {
  if (const auto digits = parse_digits(text)) return digits;
  const std::optional<double> number = parse_unsigned_number(text);
  if (!number || *number != std::floor(*number) || *number >= 0x1p53) return std::nullopt;
  return static_cast<std::uint64_t>(*number);
}

}  // namespace

std::string cited(std::string_view text) {
  std::size_t shown = std::min<std::size_t>(text.size(), 200);
  while (shown > 0 && shown < text.size() && (text[shown] & 0xc0) == 0x80) --shown;  // not inside a character
  return fmt::format("\"{}{}\"{}", printable(text.substr(0, shown)), shown < text.size() ? "..." : "",
                     text.contains(no_break_space) ? " (with a no-break space)" : "");
}

void Node::refuse(std::string_view cause, Status status) const {
  throw Error{status, fmt::format("{}:{}: {}", *source, line, cause)};
}

void Node::refuse_as_not(std::string_view wanted) const {
  const std::string found = kind == Kind::scalar ? cited(scalar)
                            : kind == Kind::list ? "a list"
                            : kind == Kind::map  ? "a map"
                                                 : "empty";
  if (key == nullptr) refuse(fmt::format("expected {}, not {}", wanted, found));
  refuse(fmt::format("{} takes {}, not {}", cited(key->scalar), wanted, found));
}

void Node::refuse_unknown(std::string_view what, std::span<const std::string_view> known) const {
  constexpr std::size_t listed_max = 32;
  std::string hint = did_you_mean(scalar, known);
  if (hint.empty() && !known.empty() && known.size() <= listed_max) {
    for (const std::string_view word : known) hint += fmt::format("{}{}", hint.empty() ? " (known: " : ", ", word);
    hint += ')';
  }
  refuse(fmt::format("unknown {} {}{}", what, cited(scalar), printable(hint)));
}

const std::string& Node::text() const {
  if (kind != Kind::scalar) refuse_as_not("text");
  return scalar;
}

std::optional<bool> Node::as_boolean() const {
  if (is_one_of(scalar, {"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"})) return true;
  if (is_one_of(scalar, {"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"})) return false;
  return std::nullopt;
}

bool Node::boolean() const {
  const std::optional<bool> value = as_boolean();
  if (!value) refuse_as_not("true or false");
  return *value;
}

std::optional<double> Node::as_number() const {
  std::string_view rest = scalar;
  const bool negative = take_sign(rest);
  const std::optional<double> magnitude = parse_unsigned_number(rest);
  return magnitude && negative ? -*magnitude : magnitude;
}

double Node::number() const {
  const std::optional<double> value = as_number();
  if (!value) refuse_as_not("a number");
  return *value;
}

std::int64_t Node::integer(std::int64_t min, std::int64_t max) const {
  std::string_view rest = scalar;
  const bool negative = take_sign(rest);
  const std::optional<std::uint64_t> magnitude = parse_magnitude(rest);
  if (magnitude && *magnitude <= std::uint64_t{INT64_MAX} + (negative ? 1 : 0)) {
    const auto value = static_cast<std::int64_t>(negative ? 0 - *magnitude : *magnitude);
    if (min <= value && value <= max) return value;
  }
  refuse_as_not(fmt::format("a whole number from {} to {}", min, max));
}

std::uint64_t Node::unsigned_integer() const {
  const std::optional<std::uint64_t> value = parse_magnitude(std::string_view(scalar).substr(scalar.starts_with('+')));
  if (!value) refuse_as_not(fmt::format("a whole number from 0 to {}", UINT64_MAX));
  return *value;
}

std::string Node::file() const {
  const std::filesystem::path path = std::filesystem::path(*source).parent_path() / text();
  std::error_code error;
  // Reading a pipe or a terminal could wait for ever.
  if (!is_regular_file(path, error)) {
    refuse(fmt::format("cannot read {}: {}", cited(path.string()), error ? error.message() : "not a regular file"));
  }
  return path.string();
}

std::vector<const Node*> Node::list() const {
  if (kind == Kind::map) refuse_as_not("a list, with each entry after \"- \"");
  if (kind == Kind::scalar) return {this};
  return children;
}

std::vector<std::string> Node::texts() const {
  std::vector<std::string> words;
  for (const Node* item : list()) words.push_back(item->text());
  return words;
}

std::vector<Node::Entry> Node::entries() const {
  if (kind != Kind::map && kind != Kind::null) refuse_as_not("a map of `key: value`");
  std::vector<Entry> pairs;
  for (std::size_t i = 0; i < children.size(); i += 2) pairs.push_back({*children[i], *children[i + 1]});
  return pairs;
}

const Node* Node::find(std::string_view name) const {
  for (std::size_t i = 0; kind == Kind::map && i < children.size(); i += 2) {
    if (children[i]->scalar == name) return children[i + 1];
  }
  return nullptr;
}

Fields Node::fields(std::initializer_list<std::string_view> known) const {
  for (const Entry& entry : entries()) {
    if (is_one_of(entry.key.scalar, known)) continue;
    if (entry.value.kind == Kind::null && entry.key.scalar.contains(':')) {
      entry.key.refuse(fmt::format("unknown key {}: YAML needs a space after the colon", cited(entry.key.scalar)));
    }
    entry.key.refuse_unknown("key", known);
  }
  return Fields(*this);
}

const Node* Fields::operator[](std::string_view name) const {
  const Node* value = map_.find(name);
  return value != nullptr && value->kind != Kind::null ? value : nullptr;
}

const Node& Fields::required(std::string_view name) const {
  const Node* value = (*this)[name];
  if (value == nullptr) map_.refuse(fmt::format("\"{}\" is missing", name));
  return *value;
}

}  // namespace fakenpu::yaml
