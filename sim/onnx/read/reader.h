#pragma once

#include <string>
#include <string_view>

#include "sim/base/result.h"
#include "sim/graph/model.h"

// ONNX input. A model comes back checked, with local functions inlined, nodes in order and captures linked.
// Errors are `invalid_model` or `limit_exceeded`; a file that cannot be read is `invalid_input`.
namespace fakenpu {

// A binary or text model, with its external data, which must lie inside its folder. Errors name the path.
Result<Model> load_model(const std::string& path);

// ONNX's text syntax. Errors start with "`source`:LINE: ", counting the text's first line as `first_line`.
Result<Model> parse_model_text(std::string_view text, std::string_view source = "model", int first_line = 1);

Result<Model> parse_model_bytes(std::string_view bytes);

// A TensorProto file.
Result<Tensor> load_tensor(const std::string& path);

}  // namespace fakenpu
