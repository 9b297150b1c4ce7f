#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <string_view>

#include "sim/base/result.h"
#include "support/text/json.h"

namespace fakenpu {

// A command's standard output: text, or with `--json` one object at the end. A command may fill in both.
// With `--json`, whatever else the process or its children print goes to standard error.
class Output {
 public:
  explicit Output(bool as_json);

  bool as_json() const { return as_json_; }

  // Prints nothing with `--json`. Control characters, line breaks aside, come out as escapes.
  template <class... Arguments>
  void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    print_formatted(format.get(), fmt::make_format_args(arguments...));
  }

  // "error: ..." on standard error, and `error` {`status`, `message`} in the object.
  void error(const Error& error);

  // Prints the object. False if standard output could not be written.
  bool finish();

  Json json = Json::object();

 private:
  void print_formatted(fmt::string_view format, fmt::format_args arguments);
  void write(std::string_view text);

  bool as_json_;
  std::FILE* stream_ = stdout;
  int write_error_ = 0;
};

// A line on standard error, with or without `--json`.
void print_note(std::string_view text);
void print_warning(std::string_view text);
void print_error(const Error& error);

Json to_json(const Error& error);

}  // namespace fakenpu
