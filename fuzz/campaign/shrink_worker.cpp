#include "fuzz/campaign/shrink_worker.h"

#include <array>

namespace fakenpu {
namespace {

// For the worker to see the deadline and send its result.
constexpr double overrun_seconds = 1;

// False if the shrinker itself crashed or hung.
bool improve(ShrunkFinding& best, const ShrinkAndSend& shrink_and_send, const Operators& operators, double deadline) {
  if (is_over(deadline)) return true;
  process::Worker worker([&](process::Link& link) { shrink_and_send(best, operators, link); }, false);
  while (!worker.has_ended() && !is_over(deadline + overrun_seconds)) {
    wait_for_any(std::array{&worker});
    std::optional<std::string> latest;
    while (auto message = worker.next_message()) latest = std::move(message);
    if (latest) best = decode<ShrunkFinding>(*latest);
  }
  return !worker.failure();
}

}  // namespace

ShrunkFinding shrink_in_worker(ShrunkFinding start, const ShrinkAndSend& shrink_and_send, const Operators& operators,
                               double deadline) {
  if (!improve(start, shrink_and_send, operators, deadline)) {
    improve(start, shrink_and_send, WithoutKernels(operators), deadline);
  }
  return start;
}

}  // namespace fakenpu
