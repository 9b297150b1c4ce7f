#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>

namespace fakenpu {

// Hands out names, none of them twice.
class UniqueNames {
 public:
  // Keeps `take` from returning a name that is already in use.
  void reserve(std::string_view name) { last_number_.try_emplace(std::string(name), 1); }

  // `wanted` if it is free, or else the first free one of `wanted_2`, `wanted_3` and so on.
  std::string take(std::string_view wanted) {
    std::string name(wanted);
    const auto [entry, is_free] = last_number_.try_emplace(name, 1);
    if (is_free) return name;
    std::size_t& number = entry->second;
    do {
      name = std::string(wanted) + '_' + std::to_string(++number);
    } while (!last_number_.try_emplace(name, 1).second);
    return name;
  }

 private:
  // Each name in use, with the last number that was tried after it: many nodes of one name then take linear time.
  std::unordered_map<std::string, std::size_t> last_number_;
};

}  // namespace fakenpu
