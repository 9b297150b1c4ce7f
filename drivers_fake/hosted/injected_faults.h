#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "drivers_fake/profile/profile.h"
#include "sim/base/result.h"

namespace fakenpu {

// A plugin's option `inject`: a file to which a test appends faults while sessions run, one YAML map a line.
class InjectedFaults {
 public:
  InjectedFaults() = default;
  explicit InjectedFaults(std::string path) : path_(std::move(path)) {}

  // The faults of the whole lines that are new since the last call. A file that is not there has none.
  // The operators of `model` are never taken for misspelt.
  Result<std::vector<Fault>> take_new(const Model* model = nullptr);

 private:
  std::string path_;
  std::size_t bytes_taken_ = 0;
};

}  // namespace fakenpu
