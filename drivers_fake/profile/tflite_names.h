#pragma once

#include <span>
#include <string_view>

#include "sim/graph/model.h"

namespace fakenpu {

// TFLite's built-in operators, such as "CONV_2D". The position of each is its code.
std::span<const std::string_view> tflite_operator_names();

// A model with one node of each. A profile that is loaded for it may use TFLite's names beside ONNX's.
const Model& tflite_vocabulary();

}  // namespace fakenpu
