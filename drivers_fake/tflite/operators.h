#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "drivers_fake/tflite/abi.h"
#include "sim/graph/model.h"

// What the delegate knows of TFLite's built-in operators.
namespace fakenpu::tflite {

struct OperatorRow {
  std::string_view name;
  std::string_view counterpart;     // ONNX's operator, if it has one
  std::string_view options;         // separated by spaces
  std::string_view index_operands;  // a digit for each input that holds indices, axes or a shape

  bool is_index_operand(std::size_t input) const {
    return input < 10 && index_operands.contains(static_cast<char>('0' + input));
  }
};

// "CONV_2D", or the name of a custom operator.
std::string name_of_operator(const abi::Registration& kernel);

// An empty row for an operator of which there is nothing to say.
const OperatorRow& row_of(std::string_view op);

// What a name in a profile stands for: the operators that have it as their counterpart, or else itself.
std::vector<std::string> operators_named(const std::string& name);

std::vector<std::string_view> option_names(std::string_view op);
std::vector<Attribute> read_options(std::string_view op, const void* options);

}  // namespace fakenpu::tflite
