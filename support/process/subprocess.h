#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace fakenpu::process {

enum class Outcome : std::uint8_t {
  answered,
  ended,  // or closed its output
  timeout,
  too_long,
  extra_output,  // more came after the line
};

// Lines before the answer that open no JSON object, such as those that libraries print as they load.
enum class Banner : std::uint8_t { none, skipped };

struct Exchange {
  Outcome outcome = Outcome::answered;
  std::string text;  // the line without its break, or what there is of it
};

// A shell command that answers lines with lines. Neither it nor anything it starts outlives this object or this
// process. It stays in our process group, so that a worker's watchdog counts its time and memory.
class Subprocess {
 public:
  // `argument` is the command's $1. Throws std::system_error if the system has no process or pipe to spare.
  explicit Subprocess(const std::string& command, const std::string& argument = {});
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  // True in a fork of the process that started it. Such a copy may only be destroyed, which leaves the command alone.
  bool is_inherited() const;

  // Writes the request and reads one line that is not blank, whichever way round the command does its part.
  Exchange exchange(std::string_view request, std::size_t bytes_max, std::optional<double> seconds,
                    Banner banner = Banner::none);

  // Closes its input, gives it a moment to finish, and kills what is left.
  void stop();

  // Stops it. "exited with status 3", and the like.
  std::string describe_end();

  // The end of what it has written there.
  const std::string& error_output() const { return errors_; }

 private:
  class Pipe {
   public:
    Pipe();
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;
    ~Pipe();

    int read_end = -1;
    int write_end = -1;
  };

  void read_errors();

  Pipe input_;
  Pipe output_;
  Pipe error_pipe_;
  pid_t owner_;
  pid_t supervisor_ = -1;
  int status_ = 0;
  std::string errors_;
};

}  // namespace fakenpu::process
