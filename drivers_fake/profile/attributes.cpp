#include "drivers_fake/profile/attributes.h"

#include <algorithm>
#include <charconv>

#include "sim/ops/traits.h"

namespace fakenpu {
namespace {

struct Schema {
  std::string_view op;
  std::string_view attributes;  // `name`, `name=default`, or `name@opset=default` where an opset changed it
};

// Sorted by operator. test_attributes.py holds it against ONNX's schemas.
constexpr Schema schemas[] = {
    {"Add", "axis broadcast=0"},
    {"AffineGrid", "align_corners=0"},
    {"And", "axis broadcast=0"},
    {"ArgMax", "axis=0 keepdims=1 select_last_index=0"},
    {"ArgMin", "axis=0 keepdims=1 select_last_index=0"},
    {"Attention", "is_causal=0 kv_num_heads q_num_heads qk_matmul_output_mode=0 scale softcap=0 softmax_precision"},
    {"AveragePool", "auto_pad=NOTSET ceil_mode=0 count_include_pad=0 dilations kernel_shape pads strides"},
    {"BatchNormalization", "epsilon=1e-05 is_test=0 momentum=0.9 spatial=1 training_mode=0"},
    {"Bernoulli", "dtype seed"},
    {"BitCast", "to"},
    {"BitShift", "direction"},
    {"BlackmanWindow", "output_datatype=1 periodic=1"},
    {"Cast", "round_mode=up saturate=1 to"},
    {"CastLike", "round_mode=up saturate=1"},
    {"CausalConvWithState", "activation=none"},
    {"Celu", "alpha=1"},
    {"CenterCropPad", "axes"},
    {"Clip", "max=3.4028235e+38 min=-3.4028235e+38"},
    {"Col2Im", "dilations pads strides"},
    {"Compress", "axis"},
    {"Concat", "axis"},
    {"ConcatFromSequence", "axis new_axis=0"},
    {"Constant", "sparse_value value value_float value_floats value_int value_ints value_string value_strings"},
    {"ConstantOfShape", "value"},
    {"Conv", "auto_pad=NOTSET dilations group=1 kernel_shape pads strides"},
    {"ConvInteger", "auto_pad=NOTSET dilations group=1 kernel_shape pads strides"},
    {"ConvTranspose", "auto_pad=NOTSET dilations group=1 kernel_shape output_padding output_shape pads strides"},
    {"CumProd", "exclusive=0 reverse=0"},
    {"CumSum", "exclusive=0 reverse=0"},
    {"DFT", "axis=1 inverse=0 onesided=0"},
    {"DeformConv", "dilations group=1 kernel_shape offset_group=1 pads strides"},
    {"DepthToSpace", "blocksize mode=DCR"},
    {"DequantizeLinear", "axis=1 block_size=0 output_dtype=0"},
    {"Div", "axis broadcast=0"},
    {"Dropout", "is_test=0 ratio=0.5 seed"},
    {"Einsum", "equation"},
    {"Elu", "alpha=1"},
    {"Equal", "axis broadcast=0"},
    {"EyeLike", "dtype k=0"},
    {"Flatten", "axis=1"},
    {"GRU",
     "activation_alpha activation_beta activations clip direction=foward direction@3=forward hidden_size layout=0 "
     "linear_before_reset=0 output_sequence=0"},
    {"Gather", "axis=0"},
    {"GatherElements", "axis=0"},
    {"GatherND", "batch_dims=0"},
    {"Gelu", "approximate=none"},
    {"Gemm", "alpha=1 beta=1 broadcast=0 transA=0 transB=0"},
    {"GlobalLpPool", "p=2"},
    {"Greater", "axis broadcast=0"},
    {"GridSample", "align_corners=0 mode=bilinear mode@20=linear padding_mode=zeros"},
    {"GroupNormalization", "epsilon=1e-05 num_groups stash_type=1"},
    {"HammingWindow", "output_datatype=1 periodic=1"},
    {"HannWindow", "output_datatype=1 periodic=1"},
    {"HardSigmoid", "alpha=0.2 beta=0.5"},
    {"Hardmax", "axis=1 axis@13=-1"},
    {"If", "else_branch then_branch"},
    {"ImageDecoder", "pixel_format=RGB"},
    {"InstanceNormalization", "epsilon=1e-05"},
    {"IsInf", "detect_negative=1 detect_positive=1"},
    {"LRN", "alpha=1e-04 beta=0.75 bias=1 size"},
    {"LSTM",
     "activation_alpha activation_beta activations clip direction=forward hidden_size input_forget=0 layout=0 "
     "output_sequence=0"},
    {"LayerNormalization", "axis=-1 epsilon=1e-05 stash_type=1"},
    {"LeakyRelu", "alpha=0.01"},
    {"Less", "axis broadcast=0"},
    {"LinearAttention", "chunk_size=64 kv_num_heads q_num_heads scale=0 update_rule=gated_delta"},
    {"LogSoftmax", "axis=1 axis@13=-1"},
    {"Loop", "body"},
    {"LpNormalization", "axis=-1 p=2"},
    {"LpPool", "auto_pad=NOTSET ceil_mode=0 dilations kernel_shape p=2 pads strides"},
    {"MaxPool", "auto_pad=NOTSET ceil_mode=0 dilations kernel_shape pads storage_order=0 strides"},
    {"MaxRoiPool", "pooled_shape spatial_scale=1"},
    {"MaxUnpool", "kernel_shape pads strides"},
    {"MeanVarianceNormalization", "axes"},
    {"MelWeightMatrix", "output_datatype=1"},
    {"Mod", "fmod=0"},
    {"Mul", "axis broadcast=0"},
    {"Multinomial", "dtype=6 sample_size=1 seed"},
    {"NegativeLogLikelihoodLoss", "ignore_index reduction=mean"},
    {"NonMaxSuppression", "center_point_box=0"},
    {"OneHot", "axis=-1"},
    {"Optional", "type"},
    {"Or", "axis broadcast=0"},
    {"Pad", "mode=constant paddings pads value=0"},
    {"Pow", "axis broadcast=0"},
    {"QLinearConv", "auto_pad=NOTSET dilations group=1 kernel_shape pads strides"},
    {"QuantizeLinear", "axis=1 block_size=0 output_dtype=0 precision=0 saturate=1"},
    {"RMSNormalization", "axis=-1 epsilon=1e-05 stash_type=1"},
    {"RNN",
     "activation_alpha activation_beta activations clip direction=forward hidden_size layout=0 output_sequence=0"},
    {"RandomNormal", "dtype=1 mean=0 scale=1 seed shape"},
    {"RandomNormalLike", "dtype mean=0 scale=1 seed"},
    {"RandomUniform", "dtype=1 high=1 low=0 seed shape"},
    {"RandomUniformLike", "dtype high=1 low=0 seed"},
    {"Range", "stash_type=1"},
    {"ReduceL1", "axes keepdims=1 noop_with_empty_axes=0"},
    {"ReduceL2", "axes keepdims=1 noop_with_empty_axes=0"},
    {"ReduceLogSum", "axes keepdims=1 noop_with_empty_axes=0"},
    {"ReduceLogSumExp", "axes keepdims=1 noop_with_empty_axes=0"},
    {"ReduceMax", "axes keepdims=1 noop_with_empty_axes=0"},
    {"ReduceMean", "axes keepdims=1 noop_with_empty_axes=0"},
    {"ReduceMin", "axes keepdims=1 noop_with_empty_axes=0"},
    {"ReduceProd", "axes keepdims=1 noop_with_empty_axes=0"},
    {"ReduceSum", "axes keepdims=1 noop_with_empty_axes=0"},
    {"ReduceSumSquare", "axes keepdims=1 noop_with_empty_axes=0"},
    {"RegexFullMatch", "pattern"},
    {"Reshape", "allowzero=0 shape"},
    {"Resize",
     "antialias=0 axes coordinate_transformation_mode=half_pixel cubic_coeff_a=-0.75 exclude_outside=0 "
     "extrapolation_value=0 keep_aspect_ratio_policy=stretch mode=nearest nearest_mode=round_prefer_floor"},
    {"ReverseSequence", "batch_axis=1 time_axis=0"},
    {"RoiAlign",
     "coordinate_transformation_mode=half_pixel mode=avg output_height=1 output_width=1 sampling_ratio=0 "
     "spatial_scale=1"},
    {"RotaryEmbedding", "interleaved=0 num_heads rotary_embedding_dim=0"},
    {"STFT", "onesided=1"},
    {"Scan",
     "body directions num_scan_inputs scan_input_axes scan_input_directions scan_output_axes scan_output_directions"},
    {"Scatter", "axis=0"},
    {"ScatterElements", "axis=0 reduction=none"},
    {"ScatterND", "reduction=none"},
    {"Selu", "alpha=1.6732 alpha@6=1.6732632 gamma=1.0507 gamma@6=1.050701"},
    {"SequenceEmpty", "dtype"},
    {"SequenceMap", "body"},
    {"Shape", "end start=0"},
    {"Shrink", "bias=0 lambd=0.5"},
    {"Slice", "axes ends starts"},
    {"Softmax", "axis=1 axis@13=-1"},
    {"SoftmaxCrossEntropyLoss", "ignore_index reduction=mean"},
    {"SpaceToDepth", "blocksize"},
    {"Split", "axis=0 num_outputs split"},
    {"SplitToSequence", "axis=0 keepdims=1"},
    {"Squeeze", "axes"},
    {"StringNormalizer", "case_change_action=NONE is_case_sensitive=0 locale stopwords"},
    {"StringSplit", "delimiter maxsplit"},
    {"Sub", "axis broadcast=0"},
    {"Swish", "alpha=1"},
    {"TensorScatter", "axis=-2 mode=linear"},
    {"TfIdfVectorizer",
     "max_gram_length max_skip_count min_gram_length mode ngram_counts ngram_indexes pool_int64s pool_strings weights"},
    {"ThresholdedRelu", "alpha=1"},
    {"TopK", "axis=-1 k largest=1 sorted=1"},
    {"Transpose", "perm"},
    {"Trilu", "upper=1"},
    {"Unique", "axis sorted=1"},
    {"Unsqueeze", "axes"},
    {"Upsample", "height_scale mode=nearest scales width_scale"},
    {"Xor", "axis broadcast=0"},
};

struct Entry {
  std::string_view name;
  int since = 0;
  std::string_view default_text;
};

// Removes the text up to the separator, and returns it.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

Entry take_entry(std::string_view& attributes) {
  Entry entry;
  entry.default_text = take_until(attributes, ' ');
  std::string_view versioned_name = take_until(entry.default_text, '=');
  entry.name = take_until(versioned_name, '@');
  std::from_chars(versioned_name.begin(), versioned_name.end(), entry.since);
  return entry;
}

std::string_view attributes_of(std::string_view op) {
  const auto* schema = std::ranges::lower_bound(schemas, op, {}, &Schema::op);
  return schema != std::end(schemas) && schema->op == op ? schema->attributes : std::string_view();
}

}  // namespace

bool has_known_attributes(std::string_view op) {
  return !op.contains('.') && std::ranges::contains(known_operators(), op);
}

std::vector<std::string_view> attribute_names(std::string_view op) {
  std::vector<std::string_view> names;
  for (std::string_view rest = attributes_of(op); !rest.empty();) {
    if (const Entry entry = take_entry(rest); entry.since == 0) names.push_back(entry.name);
  }
  return names;
}

std::optional<AttributeRule::Choice> attribute_default(std::string_view op, std::string_view attribute, int opset) {
  std::string_view text;
  for (std::string_view rest = attributes_of(op); !rest.empty();) {
    if (const Entry entry = take_entry(rest); entry.name == attribute && entry.since <= opset)
      text = entry.default_text;
  }
  if (text.empty()) return std::nullopt;
  double number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ptr == text.end()) return number;
  return std::string(text);
}

}  // namespace fakenpu
