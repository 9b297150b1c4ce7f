#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/process/clock.h"
#include "support/process/watchdog.h"

namespace fakenpu::process {

struct SharedState;

// How a worker ended whose body did not return.
struct Failure {
  Ending ending = Ending::exit;
  int number = 0;      // the exit status or the signal
  Limits limits;       // of its last case
  std::string output;  // the end of what it printed
};

// A worker's end of the connection to its parent.
class Link {
 public:
  Link(int socket, SharedState& state) : socket_(socket), state_(state) {}

  // Between these two the parent holds the worker to the limits. Neither makes a system call.
  void begin_case(const Limits& limits);
  void end_case();

  void send(std::string_view message) const;
  std::string receive() const;  // waits

 private:
  int socket_;
  SharedState& state_;
};

// For code that has no Link, and work that is no part of the case: raises the time limit of the current one. Outside a
// worker it does nothing.
void extend_case(double seconds);

// A forked process that runs `body`. It leads a process group, which ends when this object or this process does.
class Worker {
 public:
  // Throws std::system_error if the system has no process to spare. `echo` copies its output to our standard error.
  Worker(const std::function<void(Link&)>& body, bool echo);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void send(std::string_view message);

  // These tell what `wait_for_any` has learnt. Messages stay readable after the end.
  std::optional<std::string> next_message();
  bool has_ended() const { return has_ended_; }
  const std::optional<Failure>& failure() const { return failure_; }

  // Lowers the time limit of its cases to this.
  void cap_seconds(double seconds) { seconds_max_ = seconds; }
  double cpu_seconds() const;
  // How long the current case has taken, by the watchdog's count.
  double case_seconds() const;

  // Returns when one of them has news, or after a moment. Only this enforces the limits, so call it in a loop.
  // It also holds the other workers of this thread to their memory limits.
  friend void wait_for_any(std::span<Worker* const> workers);

 private:
  void update();
  void guard_memory();
  void read_available();
  Limits limits() const;
  std::optional<Ending> watch(bool memory_only);
  void finish(std::optional<Ending> past_limit);
  int end_group();

  std::shared_ptr<SharedState> state_;
  bool echo_;
  int pid_ = 0;
  int socket_ = -1;
  int printed_pipe_ = -1;
  std::string inbox_;
  std::size_t inbox_read_ = 0;
  std::string printed_;  // the end of its standard output and error
  std::uint64_t watched_case_ = 0;
  std::optional<Watchdog> watchdog_;
  double seconds_max_ = never;
  bool has_ended_ = false;
  std::optional<Failure> failure_;
};

void wait_for_any(std::span<Worker* const> workers);

}  // namespace fakenpu::process
