#include "sim/ops/window_kernels.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "sim/ops/small.h"

namespace fakenpu::ops {
namespace {

// One element under the window: its place in a plane of the input, and in a plane of the weights.
struct Tap {
  std::int32_t input = 0;
  std::int32_t weight = 0;
};

// The taps of each position of the window, leaving out those in the padding.
struct Footprints {
  Shape sizes;  // of a plane of the output
  SmallVector<Tap, 256> taps{Tap{}};
  SmallVector<std::uint32_t, 64> ends{1};

  std::span<const Tap> at(std::size_t position) const {
    return {taps.begin() + (position == 0 ? 0 : ends[position - 1]), taps.begin() + ends[position]};
  }
};

struct Slide {
  std::int64_t size, kernel, stride, dilation, before, after, places;
};

constexpr std::int64_t taps_max = 1 << 16;

std::optional<Slide> slide_along(const Node& node, const Shape& input, const Shape& kernel, std::size_t axis) {
  bool is_sound = true;
  const auto entry = [&](std::string_view name, std::size_t half, std::size_t halves, std::int64_t least) {
    const auto list = integers_attribute(node, name);
    const std::int64_t value = list.size() == halves * kernel.size() ? list[half * kernel.size() + axis] : least;
    is_sound &= (list.empty() || list.size() == halves * kernel.size()) && least <= value && value <= taps_max;
    return value;
  };
  Slide slide{input[axis + 2], kernel[axis], entry("strides", 0, 1, 1), entry("dilations", 0, 1, 1),
              entry("pads", 0, 2, 0)};
  slide.after = entry("pads", 1, 2, 0);
  if (!is_sound || slide.kernel < 1 || slide.kernel > taps_max) return std::nullopt;
  const std::int64_t extent = (slide.kernel - 1) * slide.dilation + 1;
  const bool rounds_up = integer_attribute(node, "ceil_mode", 0) != 0;
  const std::string_view padding = text_attribute(node, "auto_pad", "NOTSET");
  if (padding != "NOTSET" && (rounds_up || slide.before + slide.after > 0)) return std::nullopt;
  if (padding == "SAME_UPPER" || padding == "SAME_LOWER") {
    const std::int64_t needed = (slide.size - 1) / slide.stride * slide.stride + extent - slide.size;
    if (slide.dilation > 1 || needed < -1) return std::nullopt;
    slide.before = (needed + (padding == "SAME_LOWER" ? 1 : 0)) / 2;
    slide.after = std::max<std::int64_t>(needed, 0) - slide.before;
  } else if (padding != "NOTSET" && padding != "VALID") {
    return std::nullopt;
  }
  const std::int64_t slack = slide.size + slide.before + slide.after - extent;
  if (slack < 0 || (node.op != "Conv" && std::max(slide.before, slide.after) >= slide.kernel)) return std::nullopt;
  slide.places = (slack + (rounds_up ? slide.stride - 1 : 0)) / slide.stride + 1;
  // A last window that would start in the padding is dropped.
  if (rounds_up && (slide.places - 1) * slide.stride >= slide.size + slide.before) --slide.places;
  return slide;
}

Footprints with_axis(const Footprints& outer, const Slide& slide) {
  Footprints all{outer.sizes, {}, {}};
  all.sizes.push_back(slide.places);
  for (std::size_t position = 0; position < outer.ends.size(); ++position) {
    for (std::int64_t place = 0; place < slide.places; ++place) {
      for (const Tap& tap : outer.at(position)) {
        for (std::int64_t k = 0; k < slide.kernel; ++k) {
          const std::int64_t at = place * slide.stride - slide.before + k * slide.dilation;
          if (at < 0 || at >= slide.size) continue;
          all.taps.push_back({static_cast<std::int32_t>(tap.input * slide.size + at),
                              static_cast<std::int32_t>(tap.weight * slide.kernel + k)});
        }
      }
      all.ends.push_back(static_cast<std::uint32_t>(all.taps.size()));
    }
  }
  return all;
}

// With `pads_too`, the padding counts as part of the input.
Result<Footprints> footprints_of(const Node& node, const Shape& input, const Shape& kernel, bool pads_too = false) {
  if (input.size() < 3 || input.size() > 5 || kernel.size() + 2 != input.size()) return not_covered();
  Footprints footprints;
  std::int64_t work = 1;
  for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
    std::optional<Slide> slide = slide_along(node, input, kernel, axis);
    if (!slide || (work *= slide->places * slide->kernel) > taps_max) return not_covered();
    if (pads_too) slide->size += std::exchange(slide->before, 0) + slide->after;
    footprints = with_axis(footprints, *slide);
  }
  return footprints;
}

Result<> allocate_planes(const ComputeCall& call, std::int64_t channels, const Footprints& footprints) {
  Shape shape{call.inputs[0]->shape()[0], channels};
  for (const std::int64_t size : footprints.sizes) shape.push_back(size);
  if (count(shape, 0, shape.size()) > taps_max) return not_covered();
  return allocate(call, call.inputs[0]->dtype(), shape);
}

Shape plane_of(const Tensor& tensor) { return {tensor.shape().begin() + 2, tensor.shape().end()}; }

// `pool` gets a plane, the taps on it, and their number, with those in the padding if the node counts them.
template <class Pool>
Result<> pool_with(const ComputeCall& call, Pool pool) {
  const Tensor& x = *call.inputs[0];
  if (!is_small(call) || x.size() == 0 || x.rank() < 3) return not_covered();
  const auto stated = integers_attribute(call.node, "kernel_shape");
  const Shape kernel = call.node.op.starts_with("Global") ? plane_of(x) : Shape(stated.begin(), stated.end());
  FAKENPU_LET(footprints, footprints_of(call.node, x.shape(), kernel));
  const bool counts_padding = integer_attribute(call.node, "count_include_pad", 0) != 0;
  const Footprints counted = counts_padding ? *footprints_of(call.node, x.shape(), kernel, true) : footprints;
  FAKENPU_TRY(allocate_planes(call, x.shape()[1], footprints));
  const Doubles in = doubles_of(x);
  for (std::size_t plane = 0, next = 0; plane < in.size(); plane += count(x.shape(), 2, x.rank())) {
    for (std::size_t position = 0; position < footprints.ends.size(); ++position) {
      if (footprints.at(position).empty()) return not_covered();
      call.outputs[0].set_number(next++, pool(&in[plane], footprints.at(position), std::ssize(counted.at(position))));
    }
  }
  return {};
}

}  // namespace

Result<> conv_kernel(const ComputeCall& call) {
  const Tensor &x = *call.inputs[0], &w = *call.inputs[1];
  const Tensor* bias = operand(call, 2);
  if (!has_small_floats(call) || x.rank() < 3 || w.rank() != x.rank()) return not_covered();
  const std::int64_t groups = integer_attribute(call.node, "group", 1);
  const std::int64_t channels = x.shape()[1], filters = w.shape()[0], depth = w.shape()[1];
  const auto stated = integers_attribute(call.node, "kernel_shape");
  if (channels % depth != 0 || groups != channels / depth || filters % groups != 0 ||
      (bias != nullptr && bias->shape() != Shape{filters}) ||
      (!stated.empty() && !std::ranges::equal(stated, plane_of(w))))
    return not_covered();
  FAKENPU_LET(footprints, footprints_of(call.node, x.shape(), plane_of(w)));
  FAKENPU_TRY(allocate_planes(call, filters, footprints));

  const Doubles in = doubles_of(x), weights = doubles_of(w);
  const std::int64_t plane = count(x.shape(), 2, x.rank()), window = count(w.shape(), 2, w.rank());
  for (std::int64_t image = 0, next = 0; image < x.shape()[0]; ++image) {
    for (std::int64_t filter = 0; filter < filters; ++filter) {
      const double* group = &in[(image * channels + filter / (filters / groups) * depth) * plane];
      const double* factors = &weights[filter * depth * window];
      const double offset = bias != nullptr ? bias->number(filter) : 0;
      for (std::size_t position = 0; position < footprints.ends.size(); ++position) {
        double sum = offset;
        for (const Tap& tap : footprints.at(position)) {
          for (std::int64_t c = 0; c < depth; ++c)
            sum += group[c * plane + tap.input] * factors[c * window + tap.weight];
        }
        call.outputs[0].set_number(next++, sum);
      }
    }
  }
  return {};
}

Result<> max_pool_kernel(const ComputeCall& call) {
  const DType dtype = call.inputs[0]->dtype();
  const bool gives_indices = call.outputs.size() > 1 && call.node.outputs[1];
  if (gives_indices || !(is_float(dtype) || dtype == DType::int8 || dtype == DType::uint8)) return not_covered();
  return pool_with(call, [](const double* plane, std::span<const Tap> taps, std::int64_t) {
    double largest = -HUGE_VAL;
    for (const Tap& tap : taps) largest = std::max(largest, plane[tap.input]);
    return largest;
  });
}

Result<> average_pool_kernel(const ComputeCall& call) {
  if (!is_float(call.inputs[0]->dtype())) return not_covered();
  return pool_with(call, [](const double* plane, std::span<const Tap> taps, std::int64_t divisor) {
    double sum = 0;
    for (const Tap& tap : taps) sum += plane[tap.input];
    return sum / static_cast<double>(divisor);
  });
}

}  // namespace fakenpu::ops
