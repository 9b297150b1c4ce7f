#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/id.h"
#include "sim/graph/tensor.h"

namespace fakenpu {

using DeviceId = Id<struct DeviceTag>;

inline constexpr std::string_view host_name = "cpu";

enum class DeviceKind : std::uint8_t { npu, gpu, cpu };

constexpr auto enum_names(DeviceKind) { return std::to_array<std::string_view>({"npu", "gpu", "cpu"}); }

// A step takes launch + compute × (the work of its nodes) + per_byte × (bytes of its inputs and outputs).
// Constants are not transferred. The host CPU's cost is {1, 0, 0}.
struct Cost {
  double compute = 0.1;
  double launch = 0;
  double per_byte = 0;

  double of_step(double work, double bytes) const { return launch + compute * work + per_byte * bytes; }
  bool operator==(const Cost&) const = default;
};

struct DeviceInfo {
  std::string name;
  DeviceKind kind = DeviceKind::npu;
  Cost cost;
  std::optional<std::int64_t> max_dim;
  bool empty_tensors = true;
  DType precision = DType::float32;  // or float16: the type in which it holds float32 values

  // Rules about whole steps. The planner moves the nodes that break them to the next device that claims them.
  std::optional<std::vector<DType>> boundary_dtypes;  // of the values that enter or leave a step, constants aside
  std::optional<int> max_partitions;                  // in each graph; it keeps the steps with the most nodes
  int min_partition_nodes = 1;
  std::vector<std::string> not_alone;  // operators that it does not take as the only node of a step
  bool constant_partitions = true;     // whether it takes a step that reads only constants

  bool has_step_rules() const {
    return boundary_dtypes || max_partitions || min_partition_nodes > 1 || !not_alone.empty() || !constant_partitions;
  }
  bool operator==(const DeviceInfo&) const = default;
};

// Why the device cannot take a tensor, as in "axis 0 is 4, past max_dim 3". Nothing if it can.
std::optional<std::string> shape_objection(const DeviceInfo& device, const Shape& shape);

}  // namespace fakenpu
