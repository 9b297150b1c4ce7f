#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/enum_names.h"
#include "sim/base/result.h"

// Strict reading of a YAML tree. Whatever is not as asked throws an `Error` that gives file, line and cause, which
// `read_document` turns into a Result.
namespace fakenpu::yaml {

// What web pages and chat programs put in place of a space, and YAML takes for a letter.
inline constexpr std::string_view no_break_space = "\u00a0";

enum class Kind : std::uint8_t { null, scalar, list, map };

class Fields;

// With aliases and merge keys resolved, and no key repeated.
struct Node {
  Kind kind = Kind::null;
  bool quoted = false;  // or a block of text
  int line = 1;
  const std::string* source = nullptr;
  const Node* key = nullptr;  // under which it stands, perhaps in a list
  std::string scalar;
  std::vector<const Node*> children;  // of a map: key, value, key, value...

  struct Entry {
    const Node& key;
    const Node& value;
  };

  [[noreturn]] void refuse(std::string_view cause, Status status = Status::invalid_input) const;
  // `"max_dim" takes <wanted>, not <what it is>`
  [[noreturn]] void refuse_as_not(std::string_view wanted) const;
  // `unknown <what> "word" (did you mean ...?)`, or with the known words if they are few and none is near.
  [[noreturn]] void refuse_unknown(std::string_view what, std::span<const std::string_view> known) const;

  const std::string& text() const;
  bool boolean() const;
  std::optional<bool> as_boolean() const;
  double number() const;
  std::optional<double> as_number() const;
  std::int64_t integer(std::int64_t min = 0, std::int64_t max = INT64_MAX) const;
  std::uint64_t unsigned_integer() const;
  // An existing regular file, named relative to the document.
  std::string file() const;

  template <NamedEnum Enum>
  Enum choice(std::string_view what) const {
    const std::optional<Enum> value = from_name<Enum>(text());
    if (!value) refuse_unknown(what, enum_names(Enum{}));
    return *value;
  }

  // A lone scalar is a list of one, and null is empty.
  std::vector<const Node*> list() const;
  std::vector<std::string> texts() const;
  // Null is an empty map.
  std::vector<Entry> entries() const;
  // The value under a key, or nullptr.
  const Node* find(std::string_view name) const;
  // A map that has only these keys.
  Fields fields(std::initializer_list<std::string_view> known) const;
};

// A key with no value counts as absent.
class Fields {
 public:
  explicit Fields(const Node& map) : map_(map) {}

  // Null if absent.
  const Node* operator[](std::string_view name) const;
  const Node& required(std::string_view name) const;

 private:
  const Node& map_;
};

// Users' text as a message shows it: in quotes, harmless and of bounded length.
std::string cited(std::string_view text);

}  // namespace fakenpu::yaml
