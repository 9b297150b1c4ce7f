#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/result.h"

namespace fakenpu {

// Where a model came from, so that errors can say where they are. Lines count from 0.
struct ModelSource {
  std::string_view name;
  std::string_view text;  // empty for a binary model
  int first_line = 1;
  std::optional<std::string> file;  // its path, if it is one: external data lies beside it

  // The error with "name:LINE: " before its message, or "name: " for a binary model.
  std::unexpected<Error> at_line(int line, Error error) const;
  // The same, at the first mention of a name.
  std::unexpected<Error> at_word(std::string_view word, Error error) const;
};

// Without a byte order mark, and with plain line ends.
std::string tidy_text(std::string_view text);

// The line of each node of a text model, in the order written. It refuses what libonnx's parser cannot be trusted
// with: nesting that would overflow the stack, and bytes at which it would silently stop.
Result<std::vector<int>> scan_node_lines(const ModelSource& source);

}  // namespace fakenpu
