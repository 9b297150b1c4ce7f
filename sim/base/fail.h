#pragma once

#include <fmt/format.h>

#include "sim/base/result.h"

namespace fakenpu {

// Cold, so that the compiler moves the paths that fail out of the way of those that run.
[[gnu::cold]] std::unexpected<Error> fail_formatted(Status status, fmt::string_view format, fmt::format_args arguments);

// return fail(Status::invalid_model, "node \"{}\" has no input", name);
template <class... Arguments>
std::unexpected<Error> fail(Status status, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  return fail_formatted(status, format.get(), fmt::make_format_args(arguments...));
}

}  // namespace fakenpu

// Returns the error of a Result from the enclosing function.
#define FAKENPU_TRY(...)                                       \
  do {                                                         \
    if (auto&& tried_ = (__VA_ARGS__); !tried_) [[unlikely]] { \
      return std::unexpected(std::move(tried_).error());       \
    }                                                          \
  } while (false)

// Declares `name` with the value of a Result, or returns its error from the enclosing function.
#define FAKENPU_LET(name, ...)                                \
  auto name##_result = (__VA_ARGS__);                         \
  if (!name##_result) [[unlikely]]                            \
    return std::unexpected(std::move(name##_result).error()); \
  auto& name = *name##_result
