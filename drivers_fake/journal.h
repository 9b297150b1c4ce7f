#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "drivers_fake/profile/profile.h"

namespace fakenpu {

// One call to a fake, as the fake saw it.
struct Call {
  DeviceId device;
  Phase phase = Phase::query;
  DriverStatus status = DriverStatus::ok;
  Status model_status = Status::ok;  // with `model_failed`
  std::optional<FaultKind> fault;    // the one that took effect
  std::vector<NodeId> nodes;         // query: those it claimed; compile: those of the step
  std::size_t nodes_asked = 0;       // query
  std::size_t compiled_by = 0;       // execute: the position of its compile call in the journal
  int buffers_alive = 0;             // of `Journal::allocate`, when the call came
};

// The fakes' own record, shared by the devices of one session so that calls are in one order.
// Read the fields only while no call is under way.
class Journal {
 public:
  std::vector<Call> calls;
  std::vector<std::string> breaches;  // of the driver contract, by the caller
  std::atomic<int> executables_alive = 0;
  std::atomic<int> buffers_alive = 0;

  // Returns the position of the call.
  std::size_t record(Call call);
  void record_breach(std::string breach);

  // Poisoned memory that counts in `buffers_alive` until it is released. It must not outlive the journal.
  Buffer allocate(std::size_t size);

 private:
  std::mutex mutex_;
};

}  // namespace fakenpu
