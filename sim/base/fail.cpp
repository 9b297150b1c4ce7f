#include "sim/base/fail.h"

#include <fmt/format.h>

namespace fakenpu {

std::unexpected<Error> fail_formatted(Status status, fmt::string_view format, fmt::format_args arguments) {
  return std::unexpected(Error{status, fmt::vformat(format, arguments)});
}

}  // namespace fakenpu
