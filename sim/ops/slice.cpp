#include <algorithm>

#include "sim/ops/builtin.h"
#include "sim/ops/dims.h"
#include "sim/ops/elements.h"
#include "sim/ops/strides.h"

namespace fakenpu::ops {
namespace {

struct Cut {
  std::int64_t first = 0;
  std::int64_t length = 0;
};

Cut cut(std::int64_t size, std::int64_t start, std::int64_t end, std::int64_t step) {
  if (size == 0) return {};
  // ONNX Runtime reads either of these as "to the end", whichever way the slice goes.
  if (step < 0 && (end == INT64_MAX || end == INT32_MAX)) end = INT64_MIN;
  const std::int64_t last = step > 0 ? size : size - 1;
  start = std::clamp<std::int64_t>(start < 0 ? start + size : start, 0, last);
  end = std::clamp<std::int64_t>(end < 0 ? end + size : end, step > 0 ? 0 : -1, last);
  if (step > 0 ? end <= start : end >= start) return {};
  return {start, (end - start + (step > 0 ? -1 : 1)) / step + 1};
}

// Between these values of a start or an end, the length only grows or only shrinks.
Integers turning_points(const Dim& range) {
  Integers points{range.min};
  if (range.is_fixed()) return points;
  points.push_back(range.max);
  constexpr std::int64_t to_the_end = INT32_MAX;
  for (const std::int64_t point : Integers{-1, 0, to_the_end - 1, to_the_end, to_the_end + 1, INT64_MAX - 1}) {
    if (range.contains(point)) points.push_back(point);
  }
  return points;
}

// The length is linear in the size until that meets the start or the end, so its extremes are among a few sizes.
Dim length_range(const Dim& size, std::int64_t start, std::int64_t end, std::int64_t step) {
  Dim lengths = Dim::fixed(cut(size.min, start, end, step).length);
  if (size.is_fixed()) return lengths;
  for (const __int128 corner : {std::int64_t{0}, start, end, size.max}) {
    for (const int shift : {-1, 0, 1}) {
      const auto tried = std::clamp<__int128>((corner < 0 ? -corner : corner) + shift, size.min, size.max);
      lengths = hull(lengths, Dim::fixed(cut(static_cast<std::int64_t>(tried), start, end, step).length));
    }
  }
  return lengths;
}

Dim sliced_size(const Dim& size, const Dim& start, const Dim& end, const Dim& step) {
  if (!step.is_fixed()) return {0, size.max};
  if (step.min == 1 && start == Dim::fixed(0)) {
    if (end.min >= size.max || same(end, size)) return size;
    if (end.min >= 0 && end.max <= size.min) return end;
  }
  Dim lengths{Dim::unbounded, 0};
  for (const std::int64_t from : turning_points(start)) {
    for (const std::int64_t to : turning_points(end)) lengths = hull(lengths, length_range(size, from, to, step.min));
  }
  // Exporters write a huge number for "to the end", which is no bound worth having.
  if (!size.is_bounded() && lengths.max > (1 << 24)) lengths.max = Dim::unbounded;
  return lengths;
}

// Fills in the axes and steps if they are omitted.
template <class List>
Result<Integers> sliced_axes(Integers axes, std::size_t rank, const List& starts, const List& ends, List& steps,
                             typename List::value_type one) {
  if (axes.empty()) axes = first_axes(starts.size());
  if (steps.empty()) steps.resize(starts.size(), one);
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
    return invalid("starts, ends, axes and steps must have one length");
  }
  return to_axes(std::move(axes), rank);
}

Result<> slice_rule(const InferCall& call) {
  FAKENPU_TRY(like_input(call));
  if (!call.outputs[0].dims) return {};
  Dims& dims = *call.outputs[0].dims;
  const auto starts = ranges(call, 1, "starts"), ends = ranges(call, 2, "ends");
  const auto stated_axes = known_integers(call, 3, "axes");
  auto steps = ranges(call, 4);
  if (!starts || !ends || !stated_axes || !steps) {
    for (Dim& size : dims) size = {0, size.max};
    return {};
  }
  FAKENPU_LET(axes, sliced_axes(*stated_axes, dims.size(), *starts, *ends, *steps, Dim::fixed(1)));
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if ((*steps)[i] == Dim::fixed(0)) return invalid("a step is 0");
    dims[axes[i]] = sliced_size(dims[axes[i]], (*starts)[i], (*ends)[i], (*steps)[i]);
  }
  return {};
}

Result<> slice_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  if (width_of(x.dtype()) == 0) return not_covered();
  FAKENPU_LET(starts, integers(call, 1, "starts"));
  FAKENPU_LET(ends, integers(call, 2, "ends"));
  FAKENPU_LET(stated_axes, integers(call, 3, "axes"));
  FAKENPU_LET(steps, integers(call, 4));
  FAKENPU_LET(axes, sliced_axes(stated_axes, x.rank(), starts, ends, steps, 1));
  Shape shape = x.shape();
  Strides strides = strides_of(shape);
  std::int64_t first = 0;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (steps[i] == 0) return invalid("a step is 0");
    const Cut part = cut(shape[axes[i]], starts[i], ends[i], steps[i]);
    shape[axes[i]] = part.length;
    first += part.first * strides[axes[i]];
    if (part.length > 1) strides[axes[i]] *= steps[i];  // else the step may be huge
  }
  FAKENPU_TRY(allocate(call, x.dtype(), shape));
  copy_strided(call.outputs[0], x, shape, strides, first);
  return {};
}

}  // namespace

std::span<const Builtin> slice_operators() {
  static constexpr Builtin table[] = {{"Slice", {1, 5}, slice_rule, slice_kernel, 1}};
  return table;
}

}  // namespace fakenpu::ops
