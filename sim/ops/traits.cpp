#include "sim/ops/traits.h"

#include <algorithm>

namespace fakenpu {
namespace {

struct IndexOperands {
  std::string_view op;
  std::size_t first = 1;
  std::size_t last = first;
};

// clang-format off
constexpr IndexOperands index_operands[] = {
    {"Reshape"}, {"Gather"}, {"Slice", 1, 4}, {"Squeeze"}, {"Unsqueeze"}, {"Split"}, {"Expand"}, {"Tile"}, {"Pad"},
    {"Pad", 3}, {"Resize", 1, 3}, {"ConstantOfShape", 0}, {"AffineGrid"}, {"CenterCropPad"}, {"Col2Im", 1, 2},
    {"Compress"}, {"CumProd"}, {"CumSum"}, {"DFT", 1, 2}, {"Dropout", 1, 2}, {"GRU", 4}, {"GatherElements"},
    {"GatherND"}, {"LSTM", 4}, {"MaxUnpool", 1, 2}, {"NonMaxSuppression", 2}, {"OneHot", 0, 1}, {"RNN", 4},
    {"ReverseSequence"}, {"RoiAlign", 2}, {"RotaryEmbedding", 3}, {"STFT"}, {"STFT", 3}, {"Scatter"},
    {"ScatterElements"}, {"ScatterND"}, {"TensorScatter", 2}, {"TopK"}, {"Trilu"}, {"Upsample"},
};

constexpr std::string_view operator_names[] = {
    "Abs", "Acos", "Acosh", "Add", "AffineGrid", "And", "ArgMax", "ArgMin", "Asin", "Asinh", "Atan", "Atanh",
    "Attention", "AveragePool", "BatchNormalization", "Bernoulli", "BitCast", "BitShift", "BitwiseAnd", "BitwiseNot",
    "BitwiseOr", "BitwiseXor", "BlackmanWindow", "Cast", "CastLike", "CausalConvWithState", "Ceil", "Celu",
    "CenterCropPad", "Clip", "Col2Im", "Compress", "Concat", "ConcatFromSequence", "Constant", "ConstantOfShape",
    "Conv", "ConvInteger", "ConvTranspose", "Cos", "Cosh", "CumProd", "CumSum", "DFT", "DeformConv", "DepthToSpace",
    "DequantizeLinear", "Det", "Div", "Dropout", "DynamicQuantizeLinear", "Einsum", "Elu", "Equal", "Erf", "Exp",
    "Expand", "EyeLike", "Flatten", "Floor", "GRU", "Gather", "GatherElements", "GatherND", "Gelu", "Gemm",
    "GlobalAveragePool", "GlobalLpPool", "GlobalMaxPool", "Greater", "GreaterOrEqual", "GridSample",
    "GroupNormalization", "HammingWindow", "HannWindow", "HardSigmoid", "HardSwish", "Hardmax", "Identity", "If",
    "ImageDecoder", "InstanceNormalization", "IsInf", "IsNaN", "LRN", "LSTM", "LayerNormalization", "LeakyRelu",
    "Less", "LessOrEqual", "LinearAttention", "Log", "LogSoftmax", "Loop", "LpNormalization", "LpPool", "MatMul",
    "MatMulInteger", "Max", "MaxPool", "MaxRoiPool", "MaxUnpool", "Mean", "MeanVarianceNormalization",
    "MelWeightMatrix", "Min", "Mish", "Mod", "Mul", "Multinomial", "Neg", "NegativeLogLikelihoodLoss",
    "NonMaxSuppression", "NonZero", "Not", "OneHot", "Optional", "OptionalGetElement", "OptionalHasElement", "Or",
    "PRelu", "Pad", "Pow", "QLinearConv", "QLinearMatMul", "QuantizeLinear", "RMSNormalization", "RNN", "RandomNormal",
    "RandomNormalLike", "RandomUniform", "RandomUniformLike", "Range", "Reciprocal", "ReduceL1", "ReduceL2",
    "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum",
    "ReduceSumSquare", "RegexFullMatch", "Relu", "Reshape", "Resize", "ReverseSequence", "RoiAlign", "RotaryEmbedding",
    "Round", "STFT", "Scan", "Scatter", "ScatterElements", "ScatterND", "Selu", "SequenceAt", "SequenceConstruct",
    "SequenceEmpty", "SequenceErase", "SequenceInsert", "SequenceLength", "SequenceMap", "Shape", "Shrink", "Sigmoid",
    "Sign", "Sin", "Sinh", "Size", "Slice", "Softmax", "SoftmaxCrossEntropyLoss", "Softplus", "Softsign",
    "SpaceToDepth", "Split", "SplitToSequence", "Sqrt", "Squeeze", "StringConcat", "StringNormalizer", "StringSplit",
    "Sub", "Sum", "Swish", "Tan", "Tanh", "TensorScatter", "TfIdfVectorizer", "ThresholdedRelu", "Tile", "TopK",
    "Transpose", "Trilu", "Unique", "Unsqueeze", "Upsample", "Where", "Xor", "ssd.BoxCoder", "ssd.DensityPriorBox",
    "ssd.PriorBox",
};
// clang-format on

}  // namespace

bool reads_only_shapes(const Node& node) {
  if (node.domain.empty()) return node.is("Shape") || node.is("Size");
  return node.domain == "ssd" && (node.op == "PriorBox" || node.op == "DensityPriorBox");
}

bool is_random(const Node& node) {
  if (node.is("Dropout")) return static_cast<bool>(node.input(2));
  return node.domain.empty() && (node.op.starts_with("Random") || node.is("Bernoulli") || node.is("Multinomial"));
}

bool is_index_operand(const Node& node, std::size_t operand) {
  if (!node.domain.empty()) return false;
  if (node.op.starts_with("Reduce")) return operand == 1;
  return std::ranges::any_of(index_operands, [&](const IndexOperands& entry) {
    return entry.first <= operand && operand <= entry.last && entry.op == node.op;
  });
}

std::span<const std::string_view> known_operators() { return operator_names; }

}  // namespace fakenpu
