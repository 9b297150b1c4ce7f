// Pad and Resize: along each axis, every position of the result has one position that it is read from.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "sim/base/enum_names.h"
#include "sim/ops/builtin.h"
#include "sim/ops/dims.h"
#include "sim/ops/elements.h"
#include "sim/ops/strides.h"

namespace fakenpu::ops {
namespace {

constexpr std::int64_t outside = -1;

// For each axis in turn and each position of `out` on it, the position in the input, or `outside` for the filler.
using Sources = SmallVector<std::int64_t, 64>;

// An axis so long that this table would be far larger than the tensor is left to a foreign kernel.
Result<> allocate_resampled(const ComputeCall& call, const Shape& shape) {
  FAKENPU_TRY(allocate(call, call.inputs[0]->dtype(), shape));
  if (call.outputs[0].size() > 0 && std::ranges::max(shape) > (1 << 26)) return not_covered();
  return {};
}

void resample(Tensor& out, const Tensor& in, const Sources& sources, const std::byte* filler) {
  const Shape& shape = out.shape();
  const Strides strides = strides_of(in.shape());
  const std::size_t last = shape.size() - 1;
  const auto row_sources = std::span(sources).last(shape[last]);
  const std::byte* from = in.bytes().data();
  std::byte* to = out.writable_bytes().data();
  Shape position(last, 0);
  for (std::size_t rows = out.size() / row_sources.size(); rows > 0; --rows) {
    std::int64_t row = 0;
    bool is_inside = true;
    for (std::size_t axis = 0, first = 0; axis < last; first += shape[axis++]) {
      is_inside &= sources[first + position[axis]] != outside;
      row += sources[first + position[axis]] * strides[axis];
    }
    with_width(width_of(in.dtype()), [&](auto width) {
      for (const std::int64_t source : row_sources) {
        std::memcpy(to, is_inside && source != outside ? from + (row + source) * width : filler, width);
        to += width;
      }
    });
    for (std::size_t axis = last; axis-- > 0 && ++position[axis] == shape[axis];) position[axis] = 0;
  }
}

Result<Integers> axes_or_all(const Integers& axes, std::size_t rank) {
  return axes.empty() ? first_axes(rank) : to_axes(axes, rank);
}

// Pad

enum class PadMode : std::uint8_t { constant, edge, reflect, wrap };
constexpr auto enum_names(PadMode) { return std::to_array<std::string_view>({"constant", "edge", "reflect", "wrap"}); }

Result<> pad_rule(const InferCall& call) {
  FAKENPU_TRY(like_input(call));
  if (!call.outputs[0].dims) return {};
  Dims& dims = *call.outputs[0].dims;
  const auto stated_axes = known_integers(call, 3);
  if (!stated_axes) {
    std::ranges::fill(dims, Dim());
    return {};
  }
  FAKENPU_LET(axes, axes_or_all(*stated_axes, dims.size()));
  const Dims pads = ranges(call, 1, "pads").value_or(Dims(2 * axes.size(), any_integer));
  if (pads.size() != 2 * axes.size()) return invalid("{} pads are given for {} axes", pads.size(), axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) dims[axes[i]] = dims[axes[i]] + (pads[i] + pads[axes.size() + i]);
  return restrict_to_sizes(dims);
}

// `position` counts from the first of the `kept` elements.
std::int64_t padded_source(PadMode mode, std::int64_t position, std::int64_t kept) {
  if (position >= 0 && position < kept) return position;
  if (mode == PadMode::constant) return outside;
  if (mode == PadMode::edge || kept == 1) return position < 0 ? 0 : kept - 1;
  const std::int64_t period = mode == PadMode::wrap ? kept : 2 * (kept - 1);
  const std::int64_t phase = (position % period + period) % period;
  return phase < kept ? phase : period - phase;
}

Result<Tensor> pad_filler(const ComputeCall& call) {
  const DType dtype = call.inputs[0]->dtype();
  if (const Tensor* stated = operand(call, 2)) {
    if (stated->dtype() != dtype || stated->size() != 1) return invalid("the value must be one {}", name_of(dtype));
    return *stated;
  }
  Tensor filler(dtype, {});
  std::ranges::fill(filler.writable_bytes(), std::byte{0});
  if (const auto* value = call.node.attribute<float>("value")) filler.set_number(0, *value);
  return filler;
}

Result<> pad_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  const auto mode = from_name<PadMode>(text_attribute(call.node, "mode", "constant"));
  if (width_of(x.dtype()) == 0 || !mode) return not_covered();
  FAKENPU_LET(pads, integers(call, 1, "pads"));
  FAKENPU_LET(stated_axes, integers(call, 3));
  FAKENPU_LET(axes, axes_or_all(stated_axes, x.rank()));
  FAKENPU_LET(filler, pad_filler(call));
  if (pads.size() != 2 * axes.size()) return invalid("{} pads are given for {} axes", pads.size(), axes.size());
  if (x.rank() == 0) return share(call, x, {});

  // Negative pads crop first, and what is left is then extended.
  Shape shape = x.shape(), before(x.rank(), 0), kept = x.shape();
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t axis = axes[i], front = pads[i], back = pads[axes.size() + i];
    const __int128 size = __int128{shape[axis]} + front + back;
    if (size < 0 || std::min(front, back) < INT64_MIN / 4) {
      return invalid("pads {} crop more than {} has", to_string(pads), to_string(x.shape()));
    }
    shape[axis] = static_cast<std::int64_t>(std::min<__int128>(size, INT64_MAX));
    before[axis] = front;
    kept[axis] += std::min<std::int64_t>(front, 0) + std::min<std::int64_t>(back, 0);
    if (*mode != PadMode::constant && kept[axis] <= 0 && size > 0) {
      return invalid("axis {} is empty, so mode {} has nothing to repeat", axis, name_of(*mode));
    }
  }
  FAKENPU_TRY(allocate_resampled(call, shape));
  if (call.outputs[0].size() == 0) return {};
  Sources sources;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    for (std::int64_t i = 0; i < shape[axis]; ++i) {
      const std::int64_t source = padded_source(*mode, i - std::max<std::int64_t>(before[axis], 0), kept[axis]);
      sources.push_back(source == outside ? outside : source - std::min<std::int64_t>(before[axis], 0));
    }
  }
  resample(call.outputs[0], x, sources, filler.bytes().data());
  return {};
}

// Resize. Its arithmetic is in float, step for step as in ONNX Runtime, since rounding picks the element.

enum class Transform : std::uint8_t { half_pixel, asymmetric, align_corners, pytorch_half_pixel, tf_half_pixel };
constexpr auto enum_names(Transform) {
  return std::to_array<std::string_view>(
      {"half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel", "tf_half_pixel_for_nn"});
}

enum class Rounding : std::uint8_t { round_prefer_floor, round_prefer_ceil, floor, ceil };
constexpr auto enum_names(Rounding) {
  return std::to_array<std::string_view>({"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
}

using Scales = SmallVector<float, 5>;

// Upsample, and Resize before it had a region of interest.
bool is_old_resize(const Model& model, const Node& node) { return node.op == "Upsample" || model.opset("") < 11; }
bool stretches(const Node& node) { return text_attribute(node, "keep_aspect_ratio_policy", "stretch") == "stretch"; }
std::string_view transform_name(const Node& node) {
  return text_attribute(node, "coordinate_transformation_mode", "half_pixel");
}

Result<Integers> resized_axes(const Node& node, std::size_t rank) {
  const auto axes = integers_attribute(node, "axes");
  return axes_or_all({axes.begin(), axes.end()}, rank);
}

// `stated` is null for the first Upsample, which has an attribute instead.
Result<Scales> read_scales(const Node& node, const Tensor* stated, std::size_t axes) {
  if (stated != nullptr && stated->dtype() != DType::float32) return invalid("the scales must be float32");
  const auto scales = stated != nullptr ? stated->as<float>() : floats_attribute(node, "scales");
  if (scales.size() != axes) return invalid("{} scales are given for {} axes", scales.size(), axes);
  for (const float scale : scales) {
    if (!(scale > 0 && std::isfinite(scale))) return invalid("a scale is {}, but must be positive", scale);
  }
  return Scales(scales.begin(), scales.end());
}

std::int64_t scaled(std::int64_t size, float scale) {
  const float exact = scale * static_cast<float>(size);
  return scale == 1 ? size : exact < 0x1p62F ? static_cast<std::int64_t>(exact) : INT64_MAX;
}

Dim scaled(const Dim& size, float scale) {
  if (scale == 1) return size;
  const Dim range{scaled(size.min, scale), size.is_bounded() ? scaled(size.max, scale) : Dim::unbounded};
  const bool is_exact = scale == std::floor(scale) && range.max > 0 && range.max < (1 << 24);
  return is_exact ? size * Dim::fixed(static_cast<std::int64_t>(scale)) : range;
}

Result<> resize_to_sizes(const InferCall& call, const Integers& axes, Dims wanted) {
  if (wanted.size() != axes.size()) return invalid("{} sizes are given for {} axes", wanted.size(), axes.size());
  if (!stretches(call.node) && call.inputs[0]->is_fixed()) return not_covered();
  FAKENPU_TRY(restrict_to_sizes(wanted));
  const bool shrinks = text_attribute(call.node, "keep_aspect_ratio_policy", {}) == "not_larger";
  for (std::size_t i = 0; i < axes.size(); ++i) {
    (*call.outputs[0].dims)[axes[i]] = stretches(call.node) ? wanted[i] : shrinks ? Dim{0, wanted[i].max} : Dim();
  }
  return {};
}

Result<> resize_rule(const InferCall& call) {
  FAKENPU_TRY(like_input(call));
  auto& dims = call.outputs[0].dims;
  const auto wanted = ranges(call, 3);
  const bool has_sizes = wanted && !wanted->empty();
  if (!dims && has_sizes && integers_attribute(call.node, "axes").empty()) dims.emplace(wanted->size());
  if (!dims) return {};
  FAKENPU_LET(axes, resized_axes(call.node, dims->size()));
  if (has_sizes) return resize_to_sizes(call, axes, *wanted);

  const Facts* stated = operand(call, is_old_resize(call.model, call.node) ? 1 : 2);
  // Runtimes differ on whether the region of interest scales the size.
  if (!wanted || (stated != nullptr && !stated->value) || transform_name(call.node) == "tf_crop_and_resize") {
    for (const std::int64_t axis : axes) (*dims)[axis] = Dim();
    return {};
  }
  FAKENPU_LET(scales, read_scales(call.node, stated != nullptr ? &stated->value : nullptr, axes.size()));
  for (std::size_t i = 0; i < axes.size(); ++i) (*dims)[axes[i]] = scaled((*dims)[axes[i]], scales[i]);
  return {};
}

float original_position(Transform transform, float position, float scale, float size, float resized) {
  switch (transform) {
    case Transform::asymmetric:
      return position / scale;
    case Transform::align_corners:
      return resized == 1 ? 0 : position * (size - 1) / (resized - 1);
    case Transform::tf_half_pixel:
      return (position + 0.5F) / scale;
    default:
      return transform == Transform::pytorch_half_pixel && resized <= 1 ? 0 : (position + 0.5F) / scale - 0.5F;
  }
}

float nearest(Rounding rounding, float position) {
  const bool is_tie = position == std::floor(position) + 0.5F;
  if (rounding == Rounding::floor || (rounding == Rounding::round_prefer_floor && is_tie)) return std::floor(position);
  return rounding == Rounding::ceil ? std::ceil(position) : std::round(position);
}

struct Resizing {
  Shape shape;
  Scales scales;
};

Result<Resizing> resizing_of(const ComputeCall& call) {
  const Shape& in = call.inputs[0]->shape();
  FAKENPU_LET(axes, resized_axes(call.node, in.size()));
  FAKENPU_LET(wanted, sizes(call, 3));
  const Tensor* stated = operand(call, is_old_resize(call.model, call.node) ? 1 : 2);
  Resizing resizing{in, Scales(in.size(), 1)};
  if (wanted.empty()) {
    FAKENPU_LET(scales, read_scales(call.node, stated, axes.size()));
    for (std::size_t i = 0; i < axes.size(); ++i) {
      resizing.scales[axes[i]] = scales[i];
      resizing.shape[axes[i]] = scaled(in[axes[i]], scales[i]);
    }
    return resizing;
  }
  if (stated != nullptr && stated->size() > 0) return invalid("scales and sizes are both given");
  if (wanted.size() != axes.size()) return invalid("{} sizes are given for {} axes", wanted.size(), axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t size = in[axes[i]];
    if ((size == 0) != (wanted[i] == 0)) return invalid("size {} cannot be resized to {}", size, wanted[i]);
    if (size > 0) resizing.scales[axes[i]] = static_cast<float>(wanted[i]) / static_cast<float>(size);
    resizing.shape[axes[i]] = wanted[i];
  }
  return resizing;
}

Result<> resize_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  const bool is_old = is_old_resize(call.model, call.node);
  const auto transform = is_old ? Transform::asymmetric : from_name<Transform>(transform_name(call.node));
  const auto rounding = from_name<Rounding>(text_attribute(call.node, "nearest_mode", "round_prefer_floor"));
  if (text_attribute(call.node, "mode", "nearest") != "nearest" || !transform || !rounding || !stretches(call.node) ||
      integer_attribute(call.node, "antialias", 0) != 0 || width_of(x.dtype()) == 0 || x.rank() == 0) {
    return not_covered();
  }
  FAKENPU_LET(resizing, resizing_of(call));
  if (resizing.shape == x.shape()) return share(call, x, x.shape());
  FAKENPU_TRY(allocate_resampled(call, resizing.shape));
  if (call.outputs[0].size() == 0) return {};
  Sources sources;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    const float scale = resizing.scales[axis];
    const std::int64_t size = x.shape()[axis], resized = resizing.shape[axis];
    const Rounding used = !is_old ? *rounding : scale < 1 ? Rounding::ceil : Rounding::floor;
    for (std::int64_t i = 0; i < resized; ++i) {
      const float position = original_position(*transform, static_cast<float>(i), scale, static_cast<float>(size),
                                               static_cast<float>(resized));
      const std::int64_t source = scale == 1 ? i : static_cast<std::int64_t>(nearest(used, position));
      sources.push_back(std::clamp<std::int64_t>(source, 0, size - 1));
    }
  }
  resample(call.outputs[0], x, sources, x.bytes().data());
  return {};
}

}  // namespace

std::span<const Builtin> resample_operators() {
  static constexpr Builtin table[] = {
      {"Pad", {1, 4}, pad_rule, pad_kernel},
      {"Resize", {1, 4}, resize_rule, resize_kernel},
      {"Upsample", {1, 2}, resize_rule},
  };
  return table;
}

}  // namespace fakenpu::ops
