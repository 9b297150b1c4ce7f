#pragma once

#include <algorithm>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "sim/base/enum_names.h"
#include "sim/base/fail.h"
#include "sim/base/text.h"

// Only for the source files of this folder, since the JSON library is heavy.
namespace fakenpu {

// A part of what an adapter wrote. If it is not what its reader asks for, the error says where it is.
class MessagePart {
 public:
  MessagePart(const nlohmann::json& json, std::string path) : json_(&json), path_(std::move(path)) {}

  [[noreturn]] void refuse(const std::string& why) const {
    throw std::invalid_argument((path_.empty() ? "it " : '"' + printable(path_) + "\" ") + why);
  }

  bool is_null() const { return json_->is_null(); }

  // A member that is null counts as absent.
  std::optional<MessagePart> find(const std::string& key) const {
    const auto found = checked(json_->is_object(), "an object").find(key);
    if (found == json_->end() || found->is_null()) return std::nullopt;
    return MessagePart(*found, path_.empty() ? key : path_ + '.' + key);
  }
  MessagePart at(const std::string& key) const {
    const std::optional<MessagePart> found = find(key);
    if (!found) refuse("lacks \"" + key + '"');
    return *found;
  }
  std::vector<std::string> keys() const {
    std::vector<std::string> keys;
    for (const auto& member : checked(json_->is_object(), "an object").items()) keys.push_back(member.key());
    return keys;
  }
  std::vector<MessagePart> items() const {
    std::vector<MessagePart> items;
    for (const nlohmann::json& item : checked(json_->is_array(), "a list"))
      items.emplace_back(item, path_ + '[' + std::to_string(items.size()) + ']');
    return items;
  }

  const std::string& text() const { return checked(json_->is_string(), "a string").get_ref<const std::string&>(); }
  std::vector<std::string> texts() const {
    std::vector<std::string> texts;
    for (const MessagePart& item : items()) texts.push_back(item.text());
    return texts;
  }
  bool boolean() const { return checked(json_->is_boolean(), "true or false").get<bool>(); }
  std::int64_t count() const {
    const bool is_count = json_->is_number_unsigned() && json_->get<std::int64_t>() >= 0;
    return checked(is_count, "a whole number from 0").get<std::int64_t>();
  }

  // The position of the text among these words.
  std::size_t choice(std::span<const std::string_view> words) const {
    const auto found = std::ranges::find(words, text());
    if (found == words.end()) refuse("cannot be \"" + printable(text()) + '"' + did_you_mean(text(), words));
    return static_cast<std::size_t>(found - words.begin());
  }
  template <NamedEnum Enum>
  Enum choice() const {
    return static_cast<Enum>(choice(enum_names(Enum{})));
  }

 private:
  const nlohmann::json& checked(bool holds, const char* expected) const {
    if (!holds) refuse(std::string("must be ") + expected);
    return *json_;
  }

  const nlohmann::json* json_;
  std::string path_;
};

// What `read` makes of the line, or why it refused it.
template <class Read>
Result<std::invoke_result_t<Read, MessagePart>> read_message(std::string_view line, const Read& read) {
  const nlohmann::json json = nlohmann::json::parse(line, nullptr, false);
  if (json.is_discarded()) return fail(Status::invalid_input, "it is not JSON");
  try {
    return read(MessagePart(json, ""));
  } catch (const std::invalid_argument& refusal) {
    return fail(Status::invalid_input, "{}", refusal.what());
  }
}

}  // namespace fakenpu
