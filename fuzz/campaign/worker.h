#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "fuzz/campaign/watchdog.h"
#include "support/process/clock.h"

namespace fakenpu {

struct Pulse;

// A worker's own end of the line to its parent.
class Link {
 public:
  Link(int socket, Pulse& pulse) : socket_(socket), pulse_(pulse) {}

  // Between these two the parent holds the worker to the limits. Neither makes a system call.
  void begin_case(const CaseLimits& limits);
  void end_case();

  void send(std::string_view message) const;
  std::string receive() const;  // waits

 private:
  int socket_;
  Pulse& pulse_;
};

// A forked process that runs `body`. It leads a process group, which ends when this object or this process does.
class Worker {
 public:
  // Throws std::system_error if the system has no process to spare. `echo` is as in WorkerOptions.
  Worker(const std::function<void(Link&)>& body, bool echo);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void send(std::string_view message);

  // These tell what `wait_for_any` has learnt. Messages stay readable after the end.
  std::optional<std::string> next_message();
  bool has_ended() const { return has_ended_; }
  // Why it ended, unless `body` returned: a finding against `no-crash` or `no-hang`.
  const std::optional<Finding>& failure() const { return failure_; }

  // Gives up on its cases after this long, if their own limit is higher.
  void hurry(double seconds) { seconds_max_ = seconds; }
  double cpu_seconds() const;
  // How long the case in hand has taken, by the watchdog's count.
  double case_seconds() const;

  // Returns when one of them has news, or after a moment. Only this enforces the limits, so call it in a loop.
  friend void wait_for_any(std::span<Worker* const> workers);

 private:
  void update();
  void read_available();
  std::optional<Finding> watch();
  int end_group();

  std::shared_ptr<Pulse> pulse_;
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
  std::optional<Finding> failure_;
};

void wait_for_any(std::span<Worker* const> workers);

// What `work` returns in a worker of its own, or what became of that worker. `timeout` once `is_over(deadline)`.
Result<std::string> call_in_worker(const std::function<Result<std::string>()>& work, const CaseLimits& limits,
                                   double deadline = never);

}  // namespace fakenpu
