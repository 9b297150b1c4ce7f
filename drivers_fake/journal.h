#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>

#include "drivers_fake/history.h"
#include "drivers_fake/log.h"

namespace fakenpu {

// Keeps the log for the fakes of one session, so that their calls are in one order, and counts what they hand out.
// Read `log` only while no call is under way.
class Journal {
 public:
  Log log;
  std::atomic<int> executables_alive = 0;
  std::atomic<int> buffers_alive = 0;
  std::shared_ptr<DeviceHistory> history = std::make_shared<DeviceHistory>();  // sessions on one machine share it
  void (*during_call)() = [] {};  // called in the middle of each call to a device, where a test can hold it

  void record(LogEntry entry);
  void record_breach(DeviceId device, std::string cause);
  // Call it when prepare has returned, and when each run has.
  void end_phase() { log.ends.push_back(log.entries.size()); }

  // Poisoned memory that counts in `buffers_alive` until it is released. It must not outlive the journal.
  Buffer allocate(std::size_t size);

 private:
  std::mutex mutex_;
};

// Fills in what the entry of a compile call says of its step.
void describe_step(const CompileRequest& request, int step, LogEntry& entry);

}  // namespace fakenpu
