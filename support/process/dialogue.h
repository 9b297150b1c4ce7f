#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sim/base/result.h"
#include "support/process/subprocess.h"

namespace fakenpu::process {

struct Answer : Exchange {
  // Unless it has answered: what the program did instead, as in "died of SIGSEGV without an answer".
  std::string trouble;
};

// A user's program that answers each line with a line. The shell starts it at the first question in each process, and
// again after `abandon`.
class Dialogue {
 public:
  explicit Dialogue(std::string command) : command_(std::move(command)) {}

  bool has_started() const { return program_ && !program_->is_inherited(); }
  // In a worker, leave `seconds` out: the worker's watchdog tells a slow program from a hung one.
  Answer ask(std::string_view request, std::size_t bytes_max, std::optional<double> seconds = {},
             Banner banner = Banner::none);
  // Stops the program that `ask` started. Returns the message, followed by the end of the program's standard error.
  std::string abandon(std::string message);

 private:
  std::string command_;
  std::unique_ptr<Subprocess> program_;
};

// The start of a reply, for a message.
std::string excerpt(std::string_view text);

// `invalid_input` if the shell cannot parse the command, or find the program that it starts with. Runs none of it.
Result<> check_command(const std::string& command);

}  // namespace fakenpu::process
