#pragma once

#include <cstdint>
#include <optional>

namespace fakenpu::process {

struct Limits {
  double seconds = 0;       // of computing and sleeping; waiting for a core does not count
  double free_seconds = 0;  // of computing, on top, that the size of the case explains
  std::uint64_t bytes = 0;  // resident, in the worker and its children
};

enum class Ending : std::uint8_t { exit, signal, timeout, out_of_memory };

// Measures the time and memory that a process group spends on one case, from /proc.
class Watchdog {
 public:
  explicit Watchdog(int group);

  // Reads only the memory.
  bool is_out_of_memory(std::uint64_t bytes_max);
  // How soon to look again, for memory that grows to stay close to its limit.
  double seconds_to_next_look() const { return memory_period_; }
  // Call it several times a second. Says which limit the case is past, if any.
  std::optional<Ending> look(const Limits& limits);
  // How long the case has computed or slept so far.
  double seconds() const { return busy_seconds_ + idle_seconds_; }

 private:
  int group_;
  double looked_at_;
  double memory_read_at_;
  double memory_period_;
  std::uint64_t bytes_ = 0;            // at the last reading
  std::optional<double> cpu_seconds_;  // at the last look
  double busy_seconds_ = 0;
  double idle_seconds_ = 0;
};

}  // namespace fakenpu::process
