#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "drivers_fake/profile/profile.h"

namespace fakenpu {

// What outlasts a session: the faults that strike only once, and resets. Devices with one name are one device.
class DeviceHistory {
 public:
  // The one that all sessions of this process share if they name the same scope.
  static std::shared_ptr<DeviceHistory> of_process(const std::string& scope);

  // Whether the device's fault at this position had not struck yet. From now on it has.
  bool spend(const Profile& device, std::size_t fault);
  void note_reset(const Profile& device);
  int resets(const Profile& device);

 private:
  std::mutex mutex_;
  std::vector<std::tuple<std::string, std::size_t, Fault>> spent_;
  std::map<std::string, int> resets_;
};

}  // namespace fakenpu
