#include "drivers_fake/journal.h"

#include <algorithm>
#include <cstring>

namespace fakenpu {

std::size_t Journal::record(Call call) {
  call.buffers_alive = buffers_alive;
  const std::scoped_lock lock(mutex_);
  calls.push_back(std::move(call));
  return calls.size() - 1;
}

void Journal::record_breach(std::string breach) {
  const std::scoped_lock lock(mutex_);
  breaches.push_back(std::move(breach));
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

}  // namespace fakenpu
