#include "fuzz/campaign/clock.h"

#include <csignal>
#include <ctime>

namespace fakenpu {
namespace {

volatile std::sig_atomic_t interrupt_seen = 0;

}  // namespace

double seconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

void catch_interrupts() {
  const auto note = [](int) { interrupt_seen = 1; };
  std::signal(SIGINT, note);
  std::signal(SIGTERM, note);
  if (std::signal(SIGHUP, note) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
}

bool interrupted() { return interrupt_seen != 0; }

}  // namespace fakenpu
