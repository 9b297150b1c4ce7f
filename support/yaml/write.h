#pragma once

#include <string>
#include <string_view>
#include <vector>

// Pieces of YAML text that read back byte for byte, which yaml-cpp's emitter does not promise: it replaces
// bytes that are not UTF-8, and loses the ends of blocks.
namespace fakenpu::yaml {

// Plain if YAML 1.2 and our reader take it as that text, else in quotes.
std::string quote(std::string_view text);

// The value of a top-level key: as a `|` block where that is exact, else as `quote` gives it.
std::string block(std::string_view text);

// The shortest text that reads back as the same number.
std::string number(double value);
std::string number(float value);

std::string flag(bool value);

// "[a, b]", of items that `spell` turns into YAML.
template <class Items, class Spell>
std::string list(const Items& items, Spell spell) {
  std::string text = "[";
  for (const auto& item : items) (text += text.size() > 1 ? ", " : "") += spell(item);
  return text + "]";
}

// Keys, with values that are YAML already. A value that starts with a line break is a block.
class Map {
 public:
  void add(std::string_view key, std::string_view value);
  void add(int key, std::string_view value);
  // Adds the other map in flow style or as a block, unless it is empty.
  void add_flow(std::string_view key, const Map& other);
  void add_block(std::string_view key, const Map& other);

  bool empty() const { return entries_.empty(); }
  std::string flow() const;   // {a: 1, b: 2}
  std::string lines() const;  // a line a key, without a final line break

 private:
  struct Entry {
    std::string key;
    std::string value;
  };
  std::vector<Entry> entries_;
};

// A block of "- item" lines as a value for `Map::add`, or "[]".
std::string items(const std::vector<std::string>& texts);

}  // namespace fakenpu::yaml
