#include "sim/driver/device.h"

#include <fmt/format.h>

namespace fakenpu {

std::optional<std::string> shape_objection(const DeviceInfo& device, const Shape& shape) {
  if (!device.max_dim && device.empty_tensors) return std::nullopt;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (device.max_dim && shape[axis] > *device.max_dim) {
      return fmt::format("axis {} is {}, past max_dim {}", axis, shape[axis], *device.max_dim);
    }
    if (shape[axis] == 0 && !device.empty_tensors) {
      return fmt::format("axis {} is 0, and the device takes no empty tensors", axis);
    }
  }
  return std::nullopt;
}

}  // namespace fakenpu
