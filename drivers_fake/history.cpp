#include "drivers_fake/history.h"

#include <algorithm>

namespace fakenpu {

std::shared_ptr<DeviceHistory> DeviceHistory::of_process(const std::string& scope) {
  static std::mutex mutex;
  static std::map<std::string, std::shared_ptr<DeviceHistory>> histories;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<DeviceHistory>& history = histories[scope];
  if (!history) history = std::make_shared<DeviceHistory>();
  return history;
}

bool DeviceHistory::spend(const Profile& device, std::size_t fault) {
  const std::tuple key(device.name, fault, device.faults[fault]);
  const std::scoped_lock lock(mutex_);
  if (std::ranges::contains(spent_, key)) return false;
  spent_.push_back(key);
  return true;
}

void DeviceHistory::note_reset(const Profile& device) {
  const std::scoped_lock lock(mutex_);
  ++resets_[device.name];
}

int DeviceHistory::resets(const Profile& device) {
  const std::scoped_lock lock(mutex_);
  const auto found = resets_.find(device.name);
  return found == resets_.end() ? 0 : found->second;
}

}  // namespace fakenpu
