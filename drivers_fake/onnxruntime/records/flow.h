#pragma once

#include <string>
#include <string_view>

namespace fakenpu {

// Reads the brackets, words and quoted texts that fakenpu writes on one line, as JSON or as YAML. Profiles and records
// pass between the `ort` target and the plugin in every fuzz case, and general parsers took a tenth of its time.
// It knows nothing else of either language, and throws `Unreadable` rather than guess.
class FlowReader {
 public:
  struct Unreadable {};

  explicit FlowReader(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  bool sees(char letter) const { return rest_.starts_with(letter); }
  bool sees_quote() const { return sees('"') || sees('\''); }
  // Moves past this text, if it comes next.
  bool take(std::string_view text) {
    const bool is_next = rest_.starts_with(text);
    if (is_next) rest_.remove_prefix(text.size());
    return is_next;
  }
  void expect(std::string_view text) {
    if (!take(text)) throw Unreadable();
  }
  void skip_line();

  std::string_view word();  // a name or a number, without quotes
  std::string scalar();     // a word, or a text in quotes

  // Calls `read_item` for each item of "[a, b]" or "{a, b}"; `brackets` is "[]" or "{}".
  template <class ReadItem>
  void items(std::string_view brackets, const ReadItem& read_item) {
    expect(brackets.substr(0, 1));
    if (take(brackets.substr(1))) return;
    read_item();
    while (take(", ") || take(",")) read_item();
    expect(brackets.substr(1));
  }

 private:
  std::string_view rest_;
};

// Appends the text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string& line, std::string_view text);

}  // namespace fakenpu
