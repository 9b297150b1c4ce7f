// Operators that give the same elements another shape.

#include <algorithm>

#include "sim/ops/builtin.h"
#include "sim/ops/dims.h"
#include "sim/ops/elements.h"

namespace fakenpu::ops {
namespace {

// Reshape

bool copies_zeros(const Node& node) { return integer_attribute(node, "allowzero", 0) == 0; }

// The size that an entry of the shape operand gives, when it is not -1. `copied` is what a 0 stands for, if anything.
std::optional<Dim> stated_size(const Dim& entry, const Dim* copied) {
  if (entry.min > 0) return entry;
  if (copied != nullptr && same(entry, *copied)) return *copied;
  const auto positive = intersect(entry, Dim{1, Dim::unbounded});
  if (copied == nullptr || !entry.contains(0)) return positive;
  if (copied->max == 0) return intersect(entry, Dim{});
  return positive ? hull({positive->min, positive->max}, *copied) : *copied;
}

Result<Dims> stated_sizes(const InferCall& call, const Dims& entries) {
  const std::optional<Dims>& in = call.inputs[0]->dims;
  const Dim zero = Dim::fixed(0), unknown;
  Dims sizes(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].contains(-1)) continue;
    const Dim* copied = !copies_zeros(call.node) ? &zero : !in ? &unknown : i < in->size() ? &(*in)[i] : nullptr;
    const auto size = stated_size(entries[i], copied);
    if (!size) return invalid("entry {} of the shape cannot be {}", i, to_string(entries[i]));
    sizes[i] = *size;
  }
  return sizes;
}

Result<> reshape_rule(const InferCall& call) {
  const Facts& in = *call.inputs[0];
  Facts& out = call.outputs[0];
  out.dtype = in.dtype;
  const auto entries = ranges(call, 1);
  if (!entries) return {};
  if (std::ranges::count(*entries, Dim::fixed(-1)) > 1) return invalid("the shape has more than one -1");
  FAKENPU_LET(sizes, stated_sizes(call, *entries));
  Dims& dims = out.dims.emplace(std::move(sizes));
  if (!in.dims) return {};

  const auto mismatch = [&] { return invalid("{} cannot be reshaped to {}", to_string(in), to_string(out)); };
  const Dim total = volume(*in.dims);
  for (std::size_t i = 0; i < dims.size(); ++i) {
    if (dims[i].is_fixed() || dims[i].product) continue;
    Dims others = dims;
    others.erase(&others[i]);
    // The others decide this size unless one of them is 0, which is an error beside a -1.
    if ((*entries)[i] != Dim::fixed(-1) && total.min == 0 && volume(others).min == 0) continue;
    const auto missing = missing_factor(*in.dims, others, call.symbols);
    const auto size = missing ? intersect(*missing, dims[i]) : std::nullopt;
    if (!size) return mismatch();
    dims[i] = *size;
  }
  if (!intersect(total, volume(dims))) return mismatch();
  return {};
}

Result<> reshape_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  FAKENPU_LET(entries, integers(call, 1));
  const auto mismatch = [&] {
    return invalid("{} cannot be reshaped to {}", to_string(x.shape()), to_string(entries));
  };
  Shape shape = entries;
  std::int64_t* missing = nullptr;
  std::int64_t known = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 0 && copies_zeros(call.node)) {
      if (i >= x.rank()) return mismatch();
      shape[i] = x.shape()[i];
    }
    if (shape[i] == -1 && missing == nullptr) {
      missing = &shape[i];
    } else if (shape[i] < 0 || __builtin_mul_overflow(known, shape[i], &known)) {
      return mismatch();
    }
  }
  const auto total = static_cast<std::int64_t>(x.size());
  if (missing != nullptr ? known == 0 || total % known != 0 : known != total) return mismatch();
  if (missing != nullptr) *missing = total / known;
  return share(call, x, shape);
}

// Flatten

Result<std::size_t> flatten_axis(const Node& node, std::size_t rank) {
  const std::int64_t axis = integer_attribute(node, "axis", 1);
  return axis == static_cast<std::int64_t>(rank) ? rank : to_axis(axis, rank);
}

Result<> flatten_rule(const InferCall& call) {
  const Facts& in = *call.inputs[0];
  call.outputs[0].dtype = in.dtype;
  Dims& dims = call.outputs[0].dims.emplace(2);
  if (!in.dims) return {};
  FAKENPU_LET(axis, flatten_axis(call.node, in.dims->size()));
  const std::span<const Dim> sizes = *in.dims;
  dims = {volume(sizes.first(axis)), volume(sizes.subspan(axis))};
  return {};
}

Result<> flatten_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  FAKENPU_LET(axis, flatten_axis(call.node, x.rank()));
  return share(call, x, {count(x.shape(), 0, axis), count(x.shape(), axis, x.rank())});
}

// Squeeze

Result<> squeeze_rule(const InferCall& call) {
  const Facts& in = *call.inputs[0];
  call.outputs[0].dtype = in.dtype;
  const auto axes = known_integers(call, 1, "axes");
  if (!in.dims || !axes) return {};
  FAKENPU_LET(chosen, AxisSet::of(*axes, in.dims->size()));
  Dims dims;
  for (std::size_t i = 0; i < in.dims->size(); ++i) {
    const Dim& size = (*in.dims)[i];
    if (axes->empty() && size.contains(1) && !size.is_fixed()) return {};  // the rank differs between runs
    if (chosen.contains(i) && !size.contains(1)) return invalid("axis {} has size {}, not 1", i, to_string(size));
    if (axes->empty() ? !size.contains(1) : !chosen.contains(i)) dims.push_back(size);
  }
  call.outputs[0].dims = std::move(dims);
  return {};
}

Result<> squeeze_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  FAKENPU_LET(axes, integers(call, 1, "axes"));
  FAKENPU_LET(chosen, AxisSet::of(axes, x.rank()));
  Shape shape;
  for (std::size_t i = 0; i < x.rank(); ++i) {
    const std::int64_t size = x.shape()[i];
    if (chosen.contains(i) && size != 1) return invalid("axis {} has size {}, not 1", i, size);
    if (axes.empty() ? size != 1 : !chosen.contains(i)) shape.push_back(size);
  }
  return share(call, x, shape);
}

// Unsqueeze

template <class Sizes>
Result<Sizes> with_ones(const Sizes& sizes, const Integers& axes, typename Sizes::value_type one) {
  const std::size_t rank = sizes.size() + axes.size();
  if (rank > limits::rank) {
    return fail(Status::limit_exceeded, "rank {} is past the rank limit of {}", rank, limits::rank);
  }
  FAKENPU_TRY(to_axes(axes, rank));
  FAKENPU_LET(added, AxisSet::of(axes, rank));
  Sizes result(rank, one);
  for (std::size_t i = 0, next = 0; i < rank; ++i) {
    if (!added.contains(i)) result[i] = sizes[next++];
  }
  return result;
}

Result<> unsqueeze_rule(const InferCall& call) {
  const Facts& in = *call.inputs[0];
  call.outputs[0].dtype = in.dtype;
  const auto axes = known_integers(call, 1, "axes");
  if (!in.dims || !axes) return {};
  FAKENPU_LET(dims, with_ones(*in.dims, *axes, Dim::fixed(1)));
  call.outputs[0].dims = std::move(dims);
  return {};
}

Result<> unsqueeze_kernel(const ComputeCall& call) {
  FAKENPU_LET(axes, integers(call, 1, "axes"));
  FAKENPU_LET(shape, with_ones(call.inputs[0]->shape(), axes, 1));
  return share(call, *call.inputs[0], shape);
}

}  // namespace

std::span<const Builtin> reshape_operators() {
  static constexpr Builtin table[] = {
      {"Flatten", {}, flatten_rule, flatten_kernel, 1},
      {"Reshape", {2, 2}, reshape_rule, reshape_kernel, 1},
      {"Squeeze", {1, 2}, squeeze_rule, squeeze_kernel, 1},
      {"Unsqueeze", {1, 2}, unsqueeze_rule, unsqueeze_kernel, 1},
  };
  return table;
}

}  // namespace fakenpu::ops
