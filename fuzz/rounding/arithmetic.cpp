#include "fuzz/rounding/arithmetic.h"

#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_map>

#include "sim/ops/traits.h"

namespace fakenpu::rounding {
namespace {

std::unordered_map<std::string_view, Arithmetic> arithmetic_by_operator() {
  std::unordered_map<std::string_view, Arithmetic> table;
  const auto add = [&](Arithmetic arithmetic, std::initializer_list<std::string_view> ops) {
    for (const std::string_view op : ops) table.emplace(op, arithmetic);
  };
  // clang-format off
  add(Arithmetic::exact, {
      "Abs", "ArgMax", "ArgMin", "BitCast", "Cast", "CastLike", "Ceil", "CenterCropPad", "Clip", "Compress", "Concat",
      "Constant", "ConstantOfShape", "DepthToSpace", "Dropout", "Equal", "Expand", "EyeLike", "Flatten", "Floor",
      "Gather", "GatherElements", "GatherND", "GlobalMaxPool", "Greater", "GreaterOrEqual", "Hardmax", "Identity",
      "IsInf", "IsNaN", "Less", "LessOrEqual", "Max", "MaxPool", "MaxUnpool", "Min", "Mod", "Neg", "NonZero", "OneHot",
      "Pad", "ReduceMax", "ReduceMin", "Relu", "Reshape", "ReverseSequence", "Round", "Scatter", "ScatterElements",
      "ScatterND", "Shape", "Sign", "Size", "Slice", "SpaceToDepth", "Split", "Squeeze", "TensorScatter",
      "ThresholdedRelu", "Tile", "TopK", "Transpose", "Trilu", "Unique", "Unsqueeze", "Where"});
  add(Arithmetic::sum, {"Add", "CumSum", "Range", "ReduceL1", "ReduceSum", "Sub", "Sum"});
  add(Arithmetic::product, {"DequantizeLinear", "Mul", "PRelu"});
  add(Arithmetic::dot, {"Conv", "ConvTranspose", "Einsum", "Gemm", "MatMul"});
  add(Arithmetic::mean, {"AveragePool", "GlobalAveragePool", "Mean", "ReduceMean"});
  add(Arithmetic::quantize, {"QuantizeLinear"});
  add(Arithmetic::interpolation, {"Resize", "Upsample"});
  add(Arithmetic::relative, {
      "Cosh", "Div", "Exp", "LeakyRelu", "Pow", "Reciprocal", "ReduceL2", "ReduceProd", "ReduceSumSquare", "Softmax",
      "Softsign", "Sqrt"});
  add(Arithmetic::absolute, {
      "Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Celu", "Cos", "Elu", "Erf", "GRU", "HardSigmoid",
      "Log", "LogSoftmax", "LSTM", "ReduceLogSum", "ReduceLogSumExp", "RNN", "Selu", "Sigmoid", "Sin", "Sinh",
      "Softplus", "Tan", "Tanh"});
  add(Arithmetic::gated, {"FastGelu", "Gelu", "HardSwish", "Mish", "Swish"});
  // clang-format on
  return table;
}

}  // namespace

Arithmetic arithmetic_of(const Node& node) {
  static const auto table = arithmetic_by_operator();
  const auto found = table.find(node.op);
  // Vendors' domains repeat operators such as QuantizeLinear and Gelu under the same names.
  if (found == table.end()) return Arithmetic::other;
  if (found->second == Arithmetic::interpolation && node.attribute_or<std::string>("mode", "nearest") == "nearest")
    return Arithmetic::exact;
  if (node.op.starts_with("Scatter") && node.attribute_or<std::string>("reduction", "none") != "none")
    return Arithmetic::other;
  return found->second;
}

bool is_data_operand(const Node& node, std::size_t operand) {
  if (node.op == "QuantizeLinear" || node.op == "DequantizeLinear" || node.is("Pow")) return operand == 0;
  return !node.is("Range") && !reads_only_shapes(node) && !is_index_operand(node, operand);
}

}  // namespace fakenpu::rounding
