#pragma once

#include <optional>
#include <string>
#include <vector>

#include "drivers_fake/tflite/graph_import.h"

// A node of TFLite as its ONNX counterpart, so that a profile's rules on ONNX's operands and attributes apply to it.
namespace fakenpu::tflite {

inline constexpr int onnx_form_opset = 21;

// One of the interpreter's tensors, a constant that only the form has, or neither if it is omitted.
struct Operand {
  int tensor = abi::omitted_tensor;
  std::optional<Dims> dims;  // if they are not the tensor's
  std::vector<int> axes;     // if it is transposed: the tensor's axis for each of `dims`
  Tensor constant;
};

struct Form {
  std::string op;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  std::vector<Attribute> attributes;
};

// With every operand, in TFLite's order.
Form tflite_form(const Node& node, const NodeOrigin& origin);

// Nothing if the counterpart cannot express the node, as when an operand that would be an attribute is not constant.
std::optional<Form> onnx_form(const Form& own, const NodeOrigin& origin, const ValueFacts& facts);

}  // namespace fakenpu::tflite
