#pragma once

#include <optional>
#include <string>

#include "sim/base/result.h"
#include "sim/graph/tensor.h"

namespace fakenpu {

// The keys of a tensor's `external_data`, as the model states them.
struct ExternalData {
  std::string location;
  std::optional<std::string> offset;
  std::optional<std::string> length;
};

// Reads a tensor of a sane size from a plain file inside the folder of `model_file`, or of what that links to.
Result<Tensor> read_external_tensor(const std::string& model_file, const ExternalData& data, DType dtype,
                                    const Shape& shape);

}  // namespace fakenpu
