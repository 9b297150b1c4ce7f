#include "support/text/words.h"

#include <algorithm>

namespace fakenpu {

std::string counted(std::uint64_t count, std::string_view noun) {
  return (std::to_string(count) + ' ').append(noun).append(count == 1 ? "" : "s");
}

std::string indented(std::string_view text, std::size_t spaces) {
  std::string lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    lines.append(spaces, ' ').append(text.substr(0, end)).push_back('\n');
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

}  // namespace fakenpu
