#include "fuzz/targets/ort/webgpu_triggers.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

namespace fakenpu {
namespace {

// Of a large tensor from an earlier turn of a Loop, the reference keeps no elements.
template <class Predicate>
bool has_element(const Tensor& tensor, Predicate holds) {
  for (std::size_t i = 0; tensor.bytes().data() != nullptr && i < tensor.size(); ++i) {
    if (holds(tensor.number(i))) return true;
  }
  return false;
}

std::int64_t groups_of(const NodeCall& call) { return call.node.attribute_or<std::int64_t>("group", 1); }

bool is_empty(const Tensor& tensor) { return tensor && tensor.size() == 0; }

bool shape_alias_freed(const NodeCall& call) { return call.node.is("Shape"); }

bool resize_rank(const NodeCall& call) {
  return call.node.is("Resize") && (call.input(0).rank() < 2 || call.input(0).rank() > 5);
}

bool pool_indices(const NodeCall& call) {
  return call.node.is("MaxPool") &&
         (call.node.outputs.size() > 1 || call.node.attribute_or<std::int64_t>("storage_order", 0) != 0);
}

bool dequantize_empty(const NodeCall& call) { return call.node.is("DequantizeLinear") && is_empty(call.input(0)); }

bool slice_backwards(const NodeCall& call) {
  return call.node.is("Slice") && has_element(call.input(4), [](double step) { return step < 0; });
}

bool copy_of_4_bits(const NodeCall& call) {
  const auto has_4_bits = [](DType dtype) { return dtype == DType::int4 || dtype == DType::uint4; };
  if (call.node.is("DequantizeLinear")) return has_4_bits(call.input(0).dtype());
  // The change of layout puts new quantisers round the transposes of a node with channels.
  return call.input(0).rank() >= 3 && std::ranges::any_of(call.model.values, has_4_bits, &Value::dtype);
}

bool resize_antialias(const NodeCall& call) {
  return call.node.is("Resize") && call.node.attribute_or<std::int64_t>("antialias", 0) != 0;
}

bool conv3d_groups(const NodeCall& call) {
  return call.node.is("Conv") && call.input(0).rank() == 5 && groups_of(call) > 1;
}

bool conv_transpose_groups(const NodeCall& call) { return call.node.is("ConvTranspose") && groups_of(call) > 1; }

bool expand_byte_scalar(const NodeCall& call) {
  return call.node.is("Expand") && call.input(0).dtype() == DType::uint8 && call.input(0).rank() == 0;
}

bool einsum_ellipsis(const NodeCall& call) {
  return call.node.is("Einsum") && call.node.attribute_or<std::string>("equation", "").contains("...");
}

bool thresholded_relu_half(const NodeCall& call) {
  return call.node.is("ThresholdedRelu") && call.input(0).dtype() == DType::float16;
}

bool conv_channels_in_threes(const NodeCall& call) {
  const Tensor weights = call.input(1);
  if ((call.node.op != "Conv" && call.node.op != "FusedConv") || weights.rank() < 3) return false;
  const std::int64_t channels = weights.shape()[1];
  return channels > 3 && channels % 3 == 0 && channels % 4 != 0 && weights.shape()[0] % 4 == 0;
}

bool dequantize_blocks(const NodeCall& call) {
  return call.node.is("DequantizeLinear") && call.node.attribute_or<std::int64_t>("block_size", 0) > 1 &&
         call.input(0).rank() == 1;
}

bool log_sum_exp_overflows(const NodeCall& call) {
  const double safe = call.input(0).dtype() == DType::float16 ? 6 : 80;
  return call.node.is("ReduceLogSumExp") && has_element(call.input(0), [&](double x) { return std::abs(x) > safe; });
}

bool old_softmax(const NodeCall& call) {
  return call.node.is("Softmax") && call.model.opset("") < 13 && call.input(0).rank() > 1;
}

constexpr KernelTrigger kernel_triggers[] = {
    kernel_trigger<shape_alias_freed>("shape_alias_freed"),
    kernel_trigger<resize_rank>("resize_rank"),
    kernel_trigger<pool_indices>("pool_indices"),
    kernel_trigger<dequantize_empty>("dequantize_empty"),
    kernel_trigger<slice_backwards>("slice_backwards"),
    kernel_trigger<copy_of_4_bits>("copy_of_4_bits"),
    kernel_trigger<resize_antialias>("resize_antialias"),
    kernel_trigger<conv3d_groups>("conv3d_groups"),
    kernel_trigger<conv_transpose_groups>("conv_transpose_groups"),
    kernel_trigger<expand_byte_scalar>("expand_byte_scalar"),
    kernel_trigger<einsum_ellipsis>("einsum_ellipsis"),
    kernel_trigger<thresholded_relu_half>("thresholded_relu_half"),
    kernel_trigger<conv_channels_in_threes>("conv_channels_in_threes"),
    kernel_trigger<dequantize_blocks>("dequantize_blocks"),
    kernel_trigger<log_sum_exp_overflows>("log_sum_exp_overflows"),
    kernel_trigger<old_softmax>("old_softmax"),
};

}  // namespace

std::span<const KernelTrigger> webgpu_triggers() { return kernel_triggers; }

}  // namespace fakenpu
