// Shape rules for operators on images, so that bounds cross them.

#include <algorithm>

#include "sim/ops/builtin.h"
#include "sim/ops/dims.h"
#include "sim/ops/window_kernels.h"

namespace fakenpu::ops {
namespace {

enum class Padding : std::uint8_t { stated, none, same };

// How a window slides along one axis.
struct Window {
  Padding padding = Padding::stated;
  std::int64_t kernel = 1;
  std::int64_t extent = 1;  // with its dilation
  std::int64_t stride = 1;
  std::int64_t before = 0;
  std::int64_t after = 0;
};

// Entry `i` of a list of `length`, held to a size at which no sum or product here overflows.
Result<std::int64_t> entry(const Node& node, std::string_view name, std::size_t i, std::size_t length,
                           std::int64_t least) {
  const auto list = integers_attribute(node, name);
  if (list.empty()) return least;
  if (list.size() != length) return invalid("{} has {} entries, but must have {}", name, list.size(), length);
  if (list[i] < least || list[i] > INT32_MAX) return invalid("{} cannot hold {}", name, list[i]);
  return list[i];
}

// `weights` gives the kernel's size where the attribute does not.
Result<Window> window_of(const Node& node, std::size_t axis, std::size_t axes, const Dims* weights) {
  FAKENPU_LET(kernel, entry(node, "kernel_shape", axis, axes, 1));
  if (integers_attribute(node, "kernel_shape").empty()) {
    if (weights == nullptr || !(*weights)[axis + 2].is_fixed()) return not_covered();
    kernel = (*weights)[axis + 2].min;
    if (kernel < 1 || kernel > INT32_MAX) return not_covered();
  }
  FAKENPU_LET(dilation, entry(node, "dilations", axis, axes, 1));
  FAKENPU_LET(stride, entry(node, "strides", axis, axes, 1));
  const std::string_view automatic = text_attribute(node, "auto_pad", "NOTSET");
  const Padding padding = automatic == "VALID"            ? Padding::none
                          : automatic.starts_with("SAME") ? Padding::same
                                                          : Padding::stated;
  Window window{padding, kernel, (kernel - 1) * dilation + 1, stride};
  if (padding != Padding::stated) return window;
  FAKENPU_LET(before, entry(node, "pads", axis, 2 * axes, 0));
  FAKENPU_LET(after, entry(node, "pads", axes + axis, 2 * axes, 0));
  window.before = before;
  window.after = after;
  return window;
}

// The number of places of the window. Where it does not fit even once, runtimes give 0 or 1, or fail.
Dim places(const Dim& size, const Window& window, bool rounds_up, const Symbols& symbols) {
  if (window.padding == Padding::same) return divide_up(size, window.stride, symbols);
  const Dim zero = Dim::fixed(0);
  const std::int64_t growth = window.before + window.after - window.extent + 1;
  if (window.stride == 1 && !rounds_up) return maximum(size + Dim::fixed(growth), zero);
  const Dim starts = maximum(size + Dim::fixed(growth + (rounds_up ? window.stride - 1 : 0)), zero);
  Dim result = divide_up(starts, window.stride, symbols);
  if (rounds_up) {
    // A last window that would start in the padding is dropped.
    const Dim inside = divide_up(maximum(size + Dim::fixed(window.before), zero), window.stride, symbols);
    result = maximum(minimum(result, inside), result - Dim::fixed(1));
  }
  return result.max == 0 ? Dim{0, 1} : result;
}

const Dims* image_dims(const Facts& facts) { return facts.dims && facts.dims->size() >= 3 ? &*facts.dims : nullptr; }

// The dimensions of the input, whose rank the weights can supply.
Result<Dims> convolved_input(const InferCall& call, const Facts& weights) {
  const Facts& in = *call.inputs[0];
  if (const auto group = integer_attribute(call.node, "group", 1); group < 1)
    return invalid("group cannot be {}", group);
  if (image_dims(weights) == nullptr) return not_covered();
  Dims dims = in.dims.value_or(Dims(weights.dims->size()));
  if (dims.size() != weights.dims->size()) {
    return invalid("the input {} and the weights {} differ in rank", to_string(in), to_string(weights));
  }
  return dims;
}

Result<> infer_convolution(const InferCall& call, const Facts& weights, DType dtype) {
  FAKENPU_LET(dims, convolved_input(call, weights));
  const Dim channels = (*weights.dims)[1] * Dim::fixed(integer_attribute(call.node, "group", 1));
  if (!intersect(dims[1], channels)) {
    return invalid("the input has {} channels, but the weights need {}", to_string(dims[1]), to_string(channels));
  }
  dims[1] = weights.dims->front();
  for (std::size_t i = 2; i < dims.size(); ++i) {
    FAKENPU_LET(window, window_of(call.node, i - 2, dims.size() - 2, &*weights.dims));
    dims[i] = places(dims[i], window, false, call.symbols);
  }
  call.outputs[0].dtype = dtype;
  call.outputs[0].dims = std::move(dims);
  return {};
}

Result<> conv_rule(const InferCall& call) { return infer_convolution(call, *call.inputs[1], call.inputs[0]->dtype); }

Result<> integer_conv_rule(const InferCall& call) { return infer_convolution(call, *call.inputs[1], DType::int32); }

Result<> quantised_conv_rule(const InferCall& call) {
  return infer_convolution(call, *call.inputs[3], call.inputs[7]->dtype);
}

Result<> conv_transpose_rule(const InferCall& call) {
  const Facts& weights = *call.inputs[1];
  FAKENPU_LET(dims, convolved_input(call, weights));
  dims[1] = (*weights.dims)[1] * Dim::fixed(integer_attribute(call.node, "group", 1));
  const std::size_t axes = dims.size() - 2;
  const auto stated = integers_attribute(call.node, "output_shape");
  for (std::size_t i = 0; i < axes; ++i) {
    FAKENPU_LET(window, window_of(call.node, i, axes, &*weights.dims));
    FAKENPU_LET(extra, entry(call.node, "output_padding", i, axes, 0));
    const std::int64_t growth = window.extent + extra - window.stride - window.before - window.after;
    Dim& size = dims[i + 2];
    size = size * Dim::fixed(window.stride);
    // "Same" padding crops what is too much, but adds nothing where the kernel is smaller than the stride.
    size = size + Dim::fixed(window.padding == Padding::same ? std::min<std::int64_t>(growth, 0) : growth);
    if (stated.size() >= axes) size = Dim::fixed(stated.last(axes)[i]);
  }
  FAKENPU_TRY(restrict_to_sizes(dims));
  call.outputs[0].dtype = call.inputs[0]->dtype;
  call.outputs[0].dims = std::move(dims);
  return {};
}

Result<> pool_rule(const InferCall& call) {
  if (image_dims(*call.inputs[0]) == nullptr) return not_covered();
  Dims dims = *call.inputs[0]->dims;
  const bool rounds_up = integer_attribute(call.node, "ceil_mode", 0) != 0;
  for (std::size_t i = 2; i < dims.size(); ++i) {
    FAKENPU_LET(window, window_of(call.node, i - 2, dims.size() - 2, nullptr));
    dims[i] = places(dims[i], window, rounds_up, call.symbols);
    // ONNX Runtime pads as if there were no dilation, so it can give less than the standard does.
    if (window.padding == Padding::same && window.extent != window.kernel) dims[i] = {0, dims[i].max};
  }
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    call.outputs[i].dtype = i == 0 ? call.inputs[0]->dtype : DType::int64;
    call.outputs[i].dims = dims;
  }
  return {};
}

Result<> global_pool_rule(const InferCall& call) {
  if (image_dims(*call.inputs[0]) == nullptr) return not_covered();
  FAKENPU_TRY(like_input(call));
  std::fill(call.outputs[0].dims->begin() + 2, call.outputs[0].dims->end(), Dim::fixed(1));
  return {};
}

// DepthToSpace and SpaceToDepth.
template <bool ToSpace>
Result<> blocks_rule(const InferCall& call) {
  const Dim block = Dim::fixed(integer_attribute(call.node, "blocksize", 0));
  if (block.min < 1 || block.min > INT32_MAX) return invalid("blocksize cannot be {}", block.min);
  Dims dims = call.inputs[0]->dims.value_or(Dims(4));
  if (dims.size() != 4) return invalid("the input {} must have rank 4", to_string(*call.inputs[0]));
  for (std::size_t i = 1; i < dims.size(); ++i) {
    const Dim factor = i == 1 ? block * block : block;
    const bool divides = (i == 1) == ToSpace;
    const auto size = divides ? missing_factor({dims[i]}, {factor}, call.symbols) : volume(Dims{dims[i], factor});
    if (!size) return invalid("size {} is no multiple of {}", to_string(dims[i]), factor.min);
    dims[i] = *size;
  }
  call.outputs[0].dtype = call.inputs[0]->dtype;
  call.outputs[0].dims = std::move(dims);
  return {};
}

}  // namespace

std::span<const Builtin> window_operators() {
  static constexpr Builtin table[] = {
      {"AveragePool", {}, pool_rule, average_pool_kernel},
      {"Conv", {2, 3}, conv_rule, conv_kernel},
      {"ConvInteger", {2, 4}, integer_conv_rule},
      {"ConvTranspose", {2, 3}, conv_transpose_rule},
      {"DepthToSpace", {}, blocks_rule<true>},
      {"GlobalAveragePool", {}, global_pool_rule, average_pool_kernel},
      {"GlobalLpPool", {}, global_pool_rule},
      {"GlobalMaxPool", {}, global_pool_rule, max_pool_kernel},
      {"LpPool", {}, pool_rule},
      {"MaxPool", {1, 1, 2}, pool_rule, max_pool_kernel},
      {"QLinearConv", {8, 9}, quantised_conv_rule},
      {"SpaceToDepth", {}, blocks_rule<false>},
      {.op = "FusedConv", .arity = {2, 4}, .rule = conv_rule, .domain = "com.microsoft"},
  };
  return table;
}

}  // namespace fakenpu::ops
