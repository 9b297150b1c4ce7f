#include "drivers_fake/profile/operator_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "sim/base/text.h"
#include "sim/ops/traits.h"

namespace fakenpu {
namespace {

struct Domain {
  std::string_view name;
  std::string_view operators;
};

// What ONNX Runtime 1.26 and ONNX define beyond ONNX's default domain. test_operator_table.py holds it against both.
constexpr Domain domains[] = {
    {"",
     "Affine Crop DisentangledAttention_TRT DynamicSlice EfficientNMS_TRT GRUUnit GivenTensorFill ImageScaler "
     "MemcpyFromHost MemcpyToHost MultilevelCropAndResize_TRT ParametricSoftplus PyramidROIAlign_TRT Scale "
     "ScaledTanh SimplifiedLayerNormalization"},
    {"ai.onnx.ml",
     "ArrayFeatureExtractor Binarizer CastMap CategoryMapper DictVectorizer FeatureVectorizer Imputer LabelEncoder "
     "LinearClassifier LinearRegressor Normalizer OneHotEncoder SVMClassifier SVMRegressor Scaler TreeEnsemble "
     "TreeEnsembleClassifier TreeEnsembleRegressor ZipMap"},
    {"ai.onnx.preview", "FlexAttention"},
    {"ai.onnx.preview.training", "Adagrad Adam Gradient Momentum"},
    {"com.microsoft",
     "Attention AttnLSTM BeamSearch BiasAdd BiasDropout BiasGelu BiasSoftmax BiasSplitGelu BifurcationDetector "
     "BitmaskBiasDropout BitmaskDropout CDist CausalConvWithState ComplexMul ComplexMulConj "
     "ConvTransposeWithDynamicPads CropAndResize DecoderAttention DecoderMaskedMultiHeadAttention "
     "DecoderMaskedSelfAttention DequantizeBFP DequantizeLinear DequantizeWithOrder DynamicQuantizeLSTM "
     "DynamicQuantizeMatMul DynamicTimeWarping EPContext EmbedLayerNormalization ExpandDims FastGelu FusedConv "
     "FusedGemm FusedMatMul FusedMatMulActivation GatedRelativePositionBias GatherBlockQuantized GatherND Gelu "
     "GemmFastGelu GemmFloat8 GemmaRotaryEmbedding GreedySearch GridSample GroupNorm GroupQueryAttention Inverse "
     "Irfft IsAllFinite LinearAttention LongformerAttention MatMulBnb4 MatMulFpQ4 MatMulInteger16 "
     "MatMulIntegerToFloat MatMulNBits MaxpoolWithMask MoE MulInteger MultiHeadAttention MurmurHash3 "
     "NGramRepeatBlock NhwcConv NhwcFusedConv NhwcMaxPool PackedAttention PackedMultiHeadAttention Pad "
     "PagedAttention QAttention QEmbedLayerNormalization QGemm QLinearAdd QLinearAveragePool QLinearConcat "
     "QLinearConv QLinearGlobalAveragePool QLinearLeakyRelu QLinearMul QLinearReduceMean QLinearSigmoid "
     "QLinearSoftmax QLinearWhere QMoE QOrderedAttention QOrderedGelu QOrderedLayerNormalization "
     "QOrderedLongformerAttention QOrderedMatMul QuantizeBFP QuantizeLinear QuantizeWithOrder QuickGelu Range "
     "ReduceSumInteger RelativePositionBias RemovePadding RestorePadding Rfft RotaryEmbedding SampleOp Sampling "
     "SkipGroupNorm SkipLayerNormalization SkipSimplifiedLayerNormalization Snpe SparseAttention "
     "SparseToDenseMatMul Tokenizer TorchEmbedding TransposeMatMul Trilu UnfoldTensor Unique WhisperBeamSearch "
     "WordConvEmbedding"},
    {"com.microsoft.nchwc",
     "AveragePool Conv GlobalAveragePool GlobalMaxPool MaxPool ReorderInput ReorderOutput Upsample"},
    {"com.ms.internal.nhwc",
     "AveragePool BatchNormalization Conv ConvTranspose DepthToSpace GlobalAveragePool GlobalLpPool GlobalMaxPool "
     "GridSample InstanceNormalization LRN LpPool MaxPool MaxUnpool QLinearAveragePool QLinearConv "
     "QLinearConvTranspose Resize SpaceToDepth"},
};

std::vector<std::string_view> operators_of(std::string_view domain) {
  std::vector<std::string_view> names;
  if (const auto* found = std::ranges::find(domains, domain, &Domain::name); found != std::end(domains)) {
    for (const auto name : std::views::split(found->operators, ' ')) names.emplace_back(name);
  }
  return names;
}

struct QualifiedName {
  std::string_view domain;
  std::string_view op;
};

QualifiedName split_name(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return {{}, name};
  return {name.substr(0, dot), name.substr(dot + 1)};
}

// Whether the two are the same but for a stretch of at most two letters.
bool differ_slightly(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty() && a.front() == b.front()) a.remove_prefix(1), b.remove_prefix(1);
  while (!a.empty() && !b.empty() && a.back() == b.back()) a.remove_suffix(1), b.remove_suffix(1);
  return a.size() <= 2 && b.size() <= 2;
}

Doubt slip_for(std::string_view meant) { return {fmt::format(" (did you mean \"{}\"?)", meant), true}; }

}  // namespace

bool is_known_operator(std::string_view op) {
  const QualifiedName name = split_name(op);
  return std::ranges::contains(known_operators(), op) || std::ranges::contains(operators_of(name.domain), name.op);
}

bool is_in_closed_domain(std::string_view op) { return !op.contains('.') || split_name(op).domain == "ssd"; }

std::optional<Doubt> doubt_about(std::string_view op) {
  const QualifiedName name = split_name(op);
  const std::vector<std::string_view> known = operators_of(name.domain);
  if (known.empty()) {
    for (const Domain& domain : domains) {
      const std::string meant = fmt::format("{}.{}", domain.name, name.op);
      if (!domain.name.empty() && differ_slightly(domain.name, name.domain) && is_known_operator(meant)) {
        return slip_for(meant);
      }
    }
    return std::nullopt;
  }
  if (is_known_operator(name.op)) return slip_for(name.op);
  std::string hint = did_you_mean(name.op, known);
  if (hint.empty()) return Doubt();
  hint.insert(hint.find('"') + 1, fmt::format("{}.", name.domain));
  // New operators are often named after an old one, as MatMulNBits is after MatMul.
  const auto is_extended = [&](std::string_view old) {
    return name.op.contains(old) && name.op.size() > old.size() + 2;
  };
  const auto is_close = [&](std::string_view old) { return differ_slightly(old, name.op); };
  return Doubt{hint, std::ranges::any_of(known, is_close) || std::ranges::none_of(known, is_extended)};
}

}  // namespace fakenpu
