#include "drivers_fake/tflite/operators.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <span>
#include <utility>

#include "drivers_fake/profile/tflite_names.h"

namespace fakenpu::tflite {
namespace {

// A row's options are the leading members of the kernel's struct in builtin_op_data.h, under the names that the schema
// gives them. Each has four bytes, unless it is a flag.
enum class OptionKind : std::uint8_t { integer, number, flag, padding, activation, mirror };

OptionKind kind_of_option(std::string_view name) {
  using enum OptionKind;
  constexpr std::string_view flags =
      " keep_dims keep_num_dims adj_x adj_y align_corners half_pixel_centers exclusive reverse approximate ";
  if (name == "padding") return padding;
  if (name == "fused_activation_function") return activation;
  if (name == "mode") return mirror;
  if (name == "alpha" || name == "beta" || name == "bias") return number;
  return flags.contains(" " + std::string(name) + " ") ? flag : integer;
}

constexpr std::string_view activation_only = "fused_activation_function";
constexpr std::string_view pool_options =
    "padding stride_w stride_h filter_width filter_height fused_activation_function";
constexpr std::string_view conv_3d_options =
    "padding stride_w stride_h stride_d dilation_w_factor dilation_h_factor dilation_d_factor "
    "fused_activation_function";
constexpr std::string_view resize_options = "align_corners half_pixel_centers";

constexpr OperatorRow operator_rows[] = {
    {"ABS", "Abs"},
    {"ADD", "Add", activation_only},
    {"ADD_N", "Sum"},
    {"ARG_MAX", "ArgMax", "", "1"},
    {"ARG_MIN", "ArgMin", "", "1"},
    {"AVERAGE_POOL_2D", "AveragePool", pool_options},
    {"BATCH_MATMUL", "MatMul", "adj_x adj_y"},
    {"BATCH_TO_SPACE_ND", "", "", "12"},
    {"BROADCAST_TO", "Expand", "", "1"},
    {"CAST", "Cast"},
    {"CEIL", "Ceil"},
    {"CONCATENATION", "Concat", "axis fused_activation_function"},
    {"CONV_2D", "Conv", "padding stride_w stride_h fused_activation_function dilation_w_factor dilation_h_factor"},
    {"CONV_3D", "Conv", conv_3d_options},
    {"CONV_3D_TRANSPOSE", "", conv_3d_options, "0"},
    {"COS", "Cos"},
    {"CUMSUM", "CumSum", "exclusive reverse", "1"},
    {"DEPTHWISE_CONV_2D", "Conv",
     "padding stride_w stride_h depth_multiplier fused_activation_function dilation_w_factor dilation_h_factor"},
    {"DEPTH_TO_SPACE", "DepthToSpace", "block_size"},
    {"DEQUANTIZE", "DequantizeLinear"},
    {"DIV", "Div", activation_only},
    {"ELU", "Elu"},
    {"EQUAL", "Equal"},
    {"EXP", "Exp"},
    {"EXPAND_DIMS", "Unsqueeze", "", "1"},
    {"FILL", "ConstantOfShape", "", "0"},
    {"FLOOR", "Floor"},
    {"FLOOR_MOD", "Mod"},
    {"FULLY_CONNECTED", "Gemm", "fused_activation_function weights_format keep_num_dims"},
    {"GATHER", "Gather", "axis batch_dims", "1"},
    {"GATHER_ND", "GatherND", "", "1"},
    {"GELU", "Gelu", "approximate"},
    {"GREATER", "Greater"},
    {"GREATER_EQUAL", "GreaterOrEqual"},
    {"HARD_SWISH", "HardSwish"},
    {"IF", "If", "then_subgraph_index else_subgraph_index"},
    {"L2_NORMALIZATION", "LpNormalization", activation_only},
    {"L2_POOL_2D", "", pool_options},
    {"LEAKY_RELU", "LeakyRelu", "alpha"},
    {"LESS", "Less"},
    {"LESS_EQUAL", "LessOrEqual"},
    {"LOCAL_RESPONSE_NORMALIZATION", "LRN", "radius bias alpha beta"},
    {"LOG", "Log"},
    {"LOGICAL_AND", "And"},
    {"LOGICAL_NOT", "Not"},
    {"LOGICAL_OR", "Or"},
    {"LOGISTIC", "Sigmoid"},
    {"LOG_SOFTMAX", "LogSoftmax"},
    {"MAXIMUM", "Max"},
    {"MAX_POOL_2D", "MaxPool", pool_options},
    {"MEAN", "ReduceMean", "keep_dims", "1"},
    {"MINIMUM", "Min"},
    {"MIRROR_PAD", "Pad", "mode", "1"},
    {"MUL", "Mul", activation_only},
    {"NEG", "Neg"},
    {"NON_MAX_SUPPRESSION_V4", "NonMaxSuppression"},
    {"NON_MAX_SUPPRESSION_V5", "NonMaxSuppression"},
    {"ONE_HOT", "", "axis", "1"},
    {"PACK", "", "values_count axis"},
    {"PAD", "Pad", "", "1"},
    {"PADV2", "Pad", "", "1"},
    {"POW", "Pow"},
    {"PRELU", "PRelu"},
    {"QUANTIZE", "QuantizeLinear"},
    {"RANGE", "Range"},
    {"REDUCE_ALL", "", "keep_dims", "1"},
    {"REDUCE_ANY", "", "keep_dims", "1"},
    {"REDUCE_MAX", "ReduceMax", "keep_dims", "1"},
    {"REDUCE_MIN", "ReduceMin", "keep_dims", "1"},
    {"REDUCE_PROD", "ReduceProd", "keep_dims", "1"},
    {"RELU", "Relu"},
    {"RELU6", "Clip"},
    {"RELU_0_TO_1", "Clip"},
    {"RELU_N1_TO_1", "Clip"},
    {"RESHAPE", "Reshape", "", "1"},
    {"RESIZE_BILINEAR", "Resize", resize_options, "1"},
    {"RESIZE_NEAREST_NEIGHBOR", "Resize", resize_options, "1"},
    {"REVERSE_V2", "", "", "1"},
    {"ROUND", "Round"},
    {"SELECT", "Where"},
    {"SELECT_V2", "Where"},
    {"SHAPE", "Shape"},
    {"SIGN", "Sign"},
    {"SIN", "Sin"},
    {"SLICE", "Slice", "", "12"},
    {"SOFTMAX", "Softmax", "beta"},
    {"SPACE_TO_BATCH_ND", "", "", "12"},
    {"SPACE_TO_DEPTH", "SpaceToDepth", "block_size"},
    {"SPLIT", "Split", "num_splits", "0"},
    {"SPLIT_V", "Split", "num_splits", "12"},
    {"SQRT", "Sqrt"},
    {"SQUEEZE", "Squeeze"},
    {"STRIDED_SLICE", "Slice", "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask", "123"},
    {"SUB", "Sub", activation_only},
    {"SUM", "ReduceSum", "keep_dims", "1"},
    {"TANH", "Tanh"},
    {"TILE", "Tile", "", "1"},
    {"TOPK_V2", "TopK", "", "1"},
    {"TRANSPOSE", "Transpose", "", "1"},
    {"TRANSPOSE_CONV", "ConvTranspose", "padding stride_w stride_h", "0"},
    {"UNIQUE", "Unique"},
    {"UNPACK", "", "num axis"},
    {"WHERE", "NonZero"},
    {"WHILE", "Loop", "cond_subgraph_index body_subgraph_index"},
};

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  for (const auto word : std::views::split(text, ' ')) words.emplace_back(word);
  return words;
}

template <class T>
T read_member(const void* options, std::size_t& offset) {
  offset += (sizeof(T) - offset % sizeof(T)) % sizeof(T);
  T value;
  std::memcpy(&value, static_cast<const std::byte*>(options) + offset, sizeof(T));
  offset += sizeof(T);
  return value;
}

Attribute::Data read_option(OptionKind kind, const void* options, std::size_t& offset) {
  if (kind == OptionKind::number) return read_member<float>(options, offset);
  if (kind == OptionKind::flag) return std::int64_t{read_member<std::uint8_t>(options, offset) != 0};
  const std::int64_t value = read_member<int>(options, offset);
  const auto choices = words_in(kind == OptionKind::padding      ? "UNKNOWN SAME VALID"
                                : kind == OptionKind::activation ? "NONE RELU RELU_N1_TO_1 RELU6 TANH SIGN_BIT"
                                : kind == OptionKind::mirror     ? "UNKNOWN REFLECT SYMMETRIC"
                                                                 : "");
  if (static_cast<std::size_t>(value) < choices.size()) return std::string(choices[value]);
  return value;
}

}  // namespace

std::string name_of_operator(const abi::Registration& kernel) {
  const auto code = static_cast<std::size_t>(kernel.builtin_code);
  const std::span<const std::string_view> names = tflite_operator_names();
  if (code >= names.size()) return "BUILTIN_" + std::to_string(code);
  const bool is_custom = names[code] == "CUSTOM" && kernel.custom_name != nullptr;
  return std::string(is_custom ? kernel.custom_name : names[code]);
}

const OperatorRow& row_of(std::string_view op) {
  static constexpr OperatorRow none;
  const auto* row = std::ranges::find(operator_rows, op, &OperatorRow::name);
  return row != std::end(operator_rows) ? *row : none;
}

std::vector<std::string> operators_named(const std::string& name) {
  std::vector<std::string> ops;
  for (const OperatorRow& row : operator_rows) {
    if (row.counterpart == name) ops.emplace_back(row.name);
  }
  return ops.empty() ? std::vector{name} : ops;
}

std::vector<std::string_view> option_names(std::string_view op) { return words_in(row_of(op).options); }

std::vector<Attribute> read_options(std::string_view op, const void* options) {
  std::vector<Attribute> attributes;
  if (options == nullptr) return attributes;
  std::size_t offset = 0;
  for (const std::string_view name : option_names(op))
    attributes.push_back({std::string(name), read_option(kind_of_option(name), options, offset)});
  return attributes;
}

}  // namespace fakenpu::tflite
