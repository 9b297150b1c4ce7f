#include "cli/report/output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "sim/base/enum_names.h"
#include "sim/base/text.h"

namespace fakenpu {

Output::Output(bool as_json) : as_json_(as_json) {
  // A closed pipe or a file size limit is then a failed write. Unlike SIG_IGN, a handler is not passed on by exec.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, [](int) {});
  if (!as_json) return;
  if (std::FILE* own = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w")) {
    stream_ = own;
    dup2(STDERR_FILENO, STDOUT_FILENO);
  }
}

void Output::print_formatted(fmt::string_view format, fmt::format_args arguments) {
  if (!as_json_) write(printable_lines(fmt::vformat(format, arguments)));
}

void Output::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream_) != text.size() || std::fflush(stream_) != 0) {
    write_error_ = errno;
  }
}

void Output::error(const Error& error) {
  print_error(error);
  json.set("error", to_json(error));
}

bool Output::finish() {
  if (as_json_) write(json.dump() + "\n");
  // A reader such as `head` that has seen enough is no failure.
  if (write_error_ == 0 || write_error_ == EPIPE) return true;
  print_note(fmt::format("error: cannot write standard output: {}", std::strerror(write_error_)));
  return false;
}

void print_note(std::string_view text) { std::fputs((printable_lines(text) + "\n").c_str(), stderr); }

void print_warning(std::string_view text) { print_note(fmt::format("warning: {}", text)); }

void print_error(const Error& error) {
  // `invalid_input` is the status of every bad file and flag, so it would tell the reader nothing.
  const std::string status = error.status == Status::invalid_input ? "" : fmt::format("{}: ", name_of(error.status));
  print_note(fmt::format("error: {}{}", status, error.message));
}

Json to_json(const Error& error) {
  return Json::object({{"status", name_of(error.status)}, {"message", error.message}});
}

}  // namespace fakenpu
