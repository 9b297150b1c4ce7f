#include "drivers_fake/journal.h"

#include <algorithm>
#include <cstring>

namespace fakenpu {

void Journal::record(LogEntry entry) {
  entry.buffers_alive = buffers_alive;
  const std::scoped_lock lock(mutex_);
  log.entries.push_back(std::move(entry));
}

void Journal::record_breach(DeviceId device, std::string cause) {
  record({.kind = EntryKind::breach, .device = device, .cause = std::move(cause)});
}

Buffer Journal::allocate(std::size_t size) {
  // The rest of a huge guess stays untouched, and so takes no memory.
  constexpr std::size_t poisoned_bytes_max = std::size_t{1} << 16;
  std::byte* bytes = std::allocator<std::byte>().allocate(size);
  std::memset(bytes, 0xA5, std::min(size, poisoned_bytes_max));
  ++buffers_alive;
  const auto release = [this, size](std::byte* released) {
    std::allocator<std::byte>().deallocate(released, size);
    --buffers_alive;
  };
  return {std::shared_ptr<std::byte[]>(bytes, release), size};
}

void describe_step(const CompileRequest& request, int step, LogEntry& entry) {
  entry.step = step;
  entry.nodes.assign_range(request.nodes);
  entry.inputs.assign_range(request.inputs);
  entry.outputs.assign_range(request.outputs);
}

}  // namespace fakenpu
