#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/result.h"

namespace fakenpu {

struct Range {
  std::int64_t min = 0;
  std::int64_t max = 0;  // included

  bool operator==(const Range&) const = default;
};

struct InputBounds {
  std::string name;
  std::vector<Range> dims;
  bool is_dimension = false;  // then `name` is that of a dimension, in whichever inputs, and `dims` has its one range

  bool operator==(const InputBounds&) const = default;
};

using Bounds = std::vector<InputBounds>;

// Reads `data[1,3,60,80..120],mask[1,1..512]`, the grammar of the OpenVINO provider's `reshape_input`, and among
// those entries named dimensions: `batch=1,seq=8..128`.
// Errors are `invalid_input`, and name the input and the entry.
Result<Bounds> parse_bounds(std::string_view text);

std::string to_string(const Bounds& bounds);

}  // namespace fakenpu
