#pragma once

#include <optional>
#include <vector>

#include "sim/execute/session.h"

namespace fakenpu {

// The model's inputs and outputs as a caller names them.
struct Signature {
  explicit Signature(const Model& model);

  std::vector<Value> inputs;
  std::vector<std::string> outputs;
};

// A request in the model's order, with defaults filled in. It points into the request and the signature.
struct CheckedRequest {
  std::vector<const Tensor*> inputs;
  std::vector<const Buffer*> output_buffers;  // null where the caller gave none
};

// `invalid_input` for an unknown, repeated or missing name, then for a wrong type, rank or size.
Result<CheckedRequest> check_request(const Signature& signature, const RunRequest& request);

// `out_of_bounds`, naming the tensor, the axis, the value and the range.
Result<> check_bounds(const Program& program, const CheckedRequest& request);

}  // namespace fakenpu
