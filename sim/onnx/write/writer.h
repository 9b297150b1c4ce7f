#pragma once

#include <string>
#include <string_view>

#include "sim/base/result.h"
#include "sim/graph/model.h"

// ONNX output without protobuf, which the plugin may not link.
namespace fakenpu {

// A ModelProto. Only what the graphs list is written.
std::string to_onnx_bytes(const Model& model);

// A TensorProto, as in the `.pb` files of ONNX's test data.
std::string to_onnx_bytes(const Tensor& tensor, std::string_view name);

// ONNX's text syntax, such that `parse_model_text` gives every bit back. `unsupported` for the rare model that the
// syntax cannot express; save that one as bytes.
Result<std::string> to_onnx_text(const Model& model);

}  // namespace fakenpu
