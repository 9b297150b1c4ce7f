#include "fuzz/campaign/shrink_worker.h"

#include <array>

#include "sim/onnx/read/dry_run.h"

namespace fakenpu {
namespace {

// For the worker to see the deadline and send its result.
constexpr double overrun_seconds = 1;

// How the shrinker itself crashed or hung, if it did.
std::optional<process::Failure> improve(ShrunkFinding& best, const ShrinkAndSend& shrink_and_send,
                                        const Operators& operators, double deadline) {
  if (is_over(deadline)) return std::nullopt;
  process::Worker worker([&](process::Link& link) { shrink_and_send(best, operators, link); }, false);
  while (!worker.has_ended() && !is_over(deadline + overrun_seconds)) {
    wait_for_any(std::array{&worker});
    std::optional<std::string> latest;
    while (auto message = worker.next_message()) latest = std::move(message);
    if (latest) best = decode<ShrunkFinding>(*latest);
  }
  return worker.failure();
}

}  // namespace

ShrunkFinding shrink_in_worker(ShrunkFinding start, const ShrinkAndSend& shrink_and_send, const Operators& operators,
                               double deadline) {
  auto failure = improve(start, shrink_and_send, operators, deadline);
  // ONNX Runtime's kernels crash on some malformed candidates. Dry runs reject those, and still compute the others.
  if (failure && failure->ending == process::Ending::signal) {
    failure = improve(start, shrink_and_send, DryRunKernels(operators), deadline);
  }
  if (failure) improve(start, shrink_and_send, WithoutKernels(operators), deadline);
  return start;
}

}  // namespace fakenpu
