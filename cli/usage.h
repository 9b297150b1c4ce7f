#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/outputs/outputs.h"
#include "sim/base/enum_names.h"
#include "sim/base/fail.h"

namespace fakenpu {

// Takes the text of one value. The parser puts the flag and the text before an error's message.
using Reader = std::function<Result<>(const std::string&)>;

struct Flag {
  std::string name;         // "--seed", or "FILE" for an argument
  std::string placeholder;  // "N"; empty for a switch and for an argument
  std::string help;
  Reader read;
  bool repeats = false;
  bool required = false;
  std::optional<OutputKind> writes;
};

// A command's help and flags, as plain data, so that only parser.cpp has to compile CLI11.
//   usage.flags.push_back({"--max-steps", "N", "Exit 1 past this many steps", into(max_steps_, read_count)});
struct Usage {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;  // each without the program's name
  std::vector<Flag> flags;
};

Reader into(bool& is_set);
Reader into(std::string& text);  // refuses an empty one, which is an unset shell variable more often than not
Reader into(std::vector<std::string>& texts);

// A flag that names a file to write. Before the command runs, `check_outputs` refuses one that would lose a file.
Flag output_flag(std::string name, OutputKind kind, std::string help, std::string& path);

// Stores what `parse` makes of the text, in a plain or an optional variable.
template <class Variable, class Parse>
Reader into(Variable& variable, Parse parse) {
  return [&variable, parse](const std::string& text) -> Result<> {
    FAKENPU_LET(value, parse(text));
    variable = std::move(value);
    return {};
  };
}

Result<std::uint64_t> read_integer(std::string_view text, std::uint64_t min, std::uint64_t max);
Result<std::uint64_t> read_count(std::string_view text);  // from 0
Result<double> read_number(std::string_view text);        // finite, and not negative
Result<double> read_percent(std::string_view text);       // 0 to 100; the sign is optional
Result<double> read_seconds(std::string_view text);       // "500ms", "30s", "1.5m", "2h"; a bare number is seconds

Result<std::size_t> read_choice(std::string_view text, std::span<const std::string_view> choices);

template <NamedEnum Enum>
Result<Enum> read_enum(std::string_view text) {
  FAKENPU_LET(position, read_choice(text, enum_names(Enum{})));
  return static_cast<Enum>(position);
}

}  // namespace fakenpu
