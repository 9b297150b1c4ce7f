#pragma once

#include <optional>
#include <string>

#include "sim/graph/model.h"

namespace fakenpu {

struct TypeError {
  NodeId node;
  std::string message;
};

// The first node with an operand of a type that its operator takes in no opset. It goes by the types that follow from
// the inputs, the constants and ONNX's schemas; other declared types are only hints.
std::optional<TypeError> find_type_error(const Model& model);

}  // namespace fakenpu
