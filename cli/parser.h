#pragma once

#include <optional>
#include <span>
#include <string>

#include "cli/usage.h"
#include "sim/base/result.h"

namespace fakenpu {

struct Parsed {
  std::optional<std::size_t> command;  // its position; nothing if the user asked for `text`
  std::string text;                    // the help or the version
};

// Hands each value to the reader of its flag. `words` starts with the program's name.
Result<Parsed> parse_command_line(std::span<const char* const> words, std::span<const Usage> usages);

}  // namespace fakenpu
