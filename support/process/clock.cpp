#include "support/process/clock.h"

#include <csignal>
#include <ctime>

namespace fakenpu {
namespace {

volatile std::sig_atomic_t interrupt_seen = 0;

}  // namespace

double read_clock(int clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

double seconds_now() { return read_clock(CLOCK_MONOTONIC); }

void catch_interrupts() {
  const auto note = [](int) { interrupt_seen = 1; };
  std::signal(SIGINT, note);
  std::signal(SIGTERM, note);
  if (std::signal(SIGHUP, note) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
}

bool interrupted() { return interrupt_seen != 0; }

}  // namespace fakenpu
