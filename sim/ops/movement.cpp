// Operators that copy elements to other places, whatever their type.

#include <algorithm>
#include <cstring>

#include "sim/base/enum_names.h"
#include "sim/ops/builtin.h"
#include "sim/ops/dims.h"
#include "sim/ops/elements.h"
#include "sim/ops/strides.h"

namespace fakenpu::ops {
namespace {

// Concat

Result<std::size_t> concat_axis(const Node& node, std::size_t rank) {
  const auto* axis = node.attribute<std::int64_t>("axis");
  return axis != nullptr ? to_axis(*axis, rank) : invalid("the attribute \"axis\" is missing");
}

Result<> concat_rule(const InferCall& call) {
  Facts& out = call.outputs[0];
  FAKENPU_LET(dtype, common_type(call));
  out.dtype = dtype;
  const auto ranked = std::ranges::find_if(call.inputs, [](const Facts* in) { return in->dims.has_value(); });
  if (ranked == call.inputs.end()) return {};
  Dims& dims = out.dims.emplace(*(*ranked)->dims);
  FAKENPU_LET(axis, concat_axis(call.node, dims.size()));
  dims[axis] = Dim::fixed(0);
  for (const Facts* in : call.inputs) {
    const auto mismatch = [&] {
      return invalid("{} and {} cannot be joined along axis {}", to_string(**ranked), to_string(*in), axis);
    };
    if (in->dims && in->dims->size() != dims.size()) return mismatch();
    for (std::size_t i = 0; i < dims.size(); ++i) {
      const Dim size = in->dims ? (*in->dims)[i] : Dim();
      const auto joined = i == axis ? intersect(dims[i] + size, Dim()) : intersect(dims[i], size);
      if (!joined) return mismatch();
      dims[i] = *joined;
    }
  }
  return {};
}

Result<> concat_kernel(const ComputeCall& call) {
  FAKENPU_LET(dtype, common_type(call));
  if (width_of(dtype) == 0) return not_covered();
  const Shape& first = call.inputs[0]->shape();
  FAKENPU_LET(axis, concat_axis(call.node, first.size()));
  Shape shape = first;
  for (const Tensor* in : call.inputs.subspan(1)) {
    bool fits = in->rank() == shape.size() && !__builtin_add_overflow(shape[axis], in->shape()[axis], &shape[axis]);
    for (std::size_t i = 0; fits && i < shape.size(); ++i) fits = i == axis || in->shape()[i] == shape[i];
    if (!fits)
      return invalid("{} and {} cannot be joined along axis {}", to_string(first), to_string(in->shape()), axis);
  }
  FAKENPU_TRY(allocate(call, dtype, shape));
  if (call.outputs[0].size() == 0) return {};
  std::byte* to = call.outputs[0].writable_bytes().data();
  const std::size_t outer = count(shape, 0, axis), inner = count(shape, axis + 1, shape.size()) * width_of(dtype);
  for (std::size_t i = 0; i < outer; ++i) {
    for (const Tensor* in : call.inputs) {
      const std::size_t block = in->shape()[axis] * inner;
      to = std::copy_n(in->bytes().data() + i * block, block, to);
    }
  }
  return {};
}

// Split

// With `num_outputs`, the last part may be smaller than the others.
Result<bool> splits_unevenly(const Node& node, std::size_t parts) {
  const auto* stated = node.attribute<std::int64_t>("num_outputs");
  if (stated != nullptr && *stated != static_cast<std::int64_t>(parts)) {
    return invalid("num_outputs is {}, but there are {} outputs", *stated, parts);
  }
  return stated != nullptr;
}

Result<Dims> split_ranges(const InferCall& call, const Dim& whole) {
  const std::size_t parts = call.outputs.size();
  const auto stated = ranges(call, 1, "split");
  if (!stated) return Dims(parts, Dim{0, whole.max});
  if (!stated->empty()) {
    if (stated->size() != parts) return invalid("{} sizes are given for {} outputs", stated->size(), parts);
    return *stated;
  }
  FAKENPU_LET(uneven, splits_unevenly(call.node, parts));
  const auto divisor = static_cast<std::int64_t>(parts);
  Dims sizes(parts, divide_up(whole, divisor, call.symbols));
  if (uneven) sizes.back() = minimum(whole - sizes[0] * Dim::fixed(divisor - 1), sizes[0]);
  return sizes;
}

Result<> split_rule(const InferCall& call) {
  const Facts& in = *call.inputs[0];
  for (Facts& out : call.outputs) out.dtype = in.dtype;
  if (!in.dims) return {};
  FAKENPU_LET(axis, to_axis(integer_attribute(call.node, "axis", 0), in.dims->size()));
  const Dim& whole = (*in.dims)[axis];
  FAKENPU_LET(sizes, split_ranges(call, whole));
  const auto mismatch = [&] { return invalid("size {} cannot be split into these parts", to_string(whole)); };
  Dim total = Dim::fixed(0);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const auto size = intersect(sizes[i], Dim{0, whole.max});
    if (!size) return mismatch();
    call.outputs[i].dims.emplace(*in.dims)[axis] = *size;
    total = total + *size;
  }
  if (!intersect(total, whole)) return mismatch();
  return {};
}

Result<Integers> split_sizes(const ComputeCall& call, std::int64_t whole) {
  FAKENPU_LET(sizes, integers(call, 1, "split"));
  if (sizes.empty()) {
    FAKENPU_LET(uneven, splits_unevenly(call.node, call.outputs.size()));
    const auto parts = static_cast<std::int64_t>(call.outputs.size());
    sizes.resize(parts, (whole + parts - 1) / parts);
    if (uneven) sizes.back() = whole - sizes[0] * (parts - 1);
  }
  std::int64_t left = whole;
  for (const std::int64_t size : sizes) left = size >= 0 && size <= left ? left - size : -1;
  if (left != 0 || sizes.size() != call.outputs.size()) {
    return invalid("size {} cannot be split into {} for {} outputs", whole, to_string(sizes), call.outputs.size());
  }
  return sizes;
}

Result<> split_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  if (width_of(x.dtype()) == 0) return not_covered();
  FAKENPU_LET(axis, to_axis(integer_attribute(call.node, "axis", 0), x.rank()));
  FAKENPU_LET(sizes, split_sizes(call, x.shape()[axis]));
  const Strides strides = strides_of(x.shape());
  Shape shape = x.shape();
  std::int64_t start = 0;
  for (std::size_t i = 0; i < sizes.size(); start += sizes[i++]) {
    shape[axis] = sizes[i];
    FAKENPU_TRY(allocate(call, x.dtype(), shape, i));
    copy_strided(call.outputs[i], x, shape, strides, start * strides[axis]);
  }
  return {};
}

// Transpose

Result<Integers> permutation(const Node& node, std::size_t rank) {
  const auto stated = integers_attribute(node, "perm");
  if (stated.empty()) {
    Integers reversed = first_axes(rank);
    std::ranges::reverse(reversed);
    return reversed;
  }
  if (stated.size() != rank) return invalid("perm has {} axes, but the rank is {}", stated.size(), rank);
  return to_axes({stated.begin(), stated.end()}, rank);
}

template <class List>
List permuted(const List& list, const Integers& order) {
  List result;
  for (const std::int64_t axis : order) result.push_back(list[axis]);
  return result;
}

Result<> transpose_rule(const InferCall& call) {
  const Facts& in = *call.inputs[0];
  call.outputs[0].dtype = in.dtype;
  if (!in.dims) return {};
  FAKENPU_LET(order, permutation(call.node, in.dims->size()));
  call.outputs[0].dims = permuted(*in.dims, order);
  return {};
}

Result<> transpose_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  if (width_of(x.dtype()) == 0) return not_covered();
  FAKENPU_LET(order, permutation(call.node, x.rank()));
  const Shape shape = permuted(x.shape(), order);
  FAKENPU_TRY(allocate(call, x.dtype(), shape));
  copy_strided(call.outputs[0], x, shape, permuted(strides_of(x.shape()), order));
  return {};
}

// Gather

template <class Sizes>
Sizes gathered(const Sizes& data, std::size_t axis, const Sizes& indices) {
  Sizes result(data.begin(), data.begin() + axis);
  for (const auto& size : indices) result.push_back(size);
  for (std::size_t i = axis + 1; i < data.size(); ++i) result.push_back(data[i]);
  return result;
}

Result<> gather_rule(const InferCall& call) {
  const Facts &data = *call.inputs[0], &indices = *call.inputs[1];
  call.outputs[0].dtype = data.dtype;
  if (!data.dims || !indices.dims) return {};
  FAKENPU_LET(axis, to_axis(integer_attribute(call.node, "axis", 0), data.dims->size()));
  call.outputs[0].dims = gathered(*data.dims, axis, *indices.dims);
  return {};
}

Result<> gather_kernel(const ComputeCall& call) {
  const Tensor &data = *call.inputs[0], &indices = *call.inputs[1];
  if (width_of(data.dtype()) == 0) return not_covered();
  if (indices.dtype() != DType::int64 && indices.dtype() != DType::int32) {
    return invalid("the indices are {}, not int32 or int64", name_of(indices.dtype()));
  }
  FAKENPU_LET(axis, to_axis(integer_attribute(call.node, "axis", 0), data.rank()));
  const std::int64_t size = data.shape()[axis];
  SmallVector<std::int64_t, 16> places(indices.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    const std::int64_t index = indices.integer(i);
    if (index < -size || index >= size) return invalid("index {} is outside axis {}, of size {}", index, axis, size);
    places[i] = index < 0 ? index + size : index;
  }
  FAKENPU_TRY(allocate(call, data.dtype(), gathered(data.shape(), axis, indices.shape())));
  if (call.outputs[0].size() == 0) return {};
  std::byte* to = call.outputs[0].writable_bytes().data();
  const std::span<const std::byte> from = data.bytes();
  with_width(count(data.shape(), axis + 1, data.rank()) * width_of(data.dtype()), [&](auto block) {
    for (std::size_t start = 0; start < from.size(); start += size * block) {
      for (const std::int64_t place : places) {
        std::memcpy(to, &from[start + place * block], block);
        to += block;
      }
    }
  });
  return {};
}

Result<> gather_elements_rule(const InferCall& call) {
  call.outputs[0].dtype = call.inputs[0]->dtype;
  call.outputs[0].dims = call.inputs[1]->dims;
  return {};
}

// Expand

Result<> expand_rule(const InferCall& call) {
  const Facts& in = *call.inputs[0];
  call.outputs[0].dtype = in.dtype;
  auto wanted = ranges(call, 1);
  if (!in.dims || !wanted) return {};
  FAKENPU_TRY(restrict_to_sizes(*wanted));
  return broadcast_into(call.outputs[0].dims.emplace(*in.dims), *wanted);
}

Result<> expand_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  if (width_of(x.dtype()) == 0) return not_covered();
  FAKENPU_LET(shape, sizes(call, 1));
  FAKENPU_TRY(broadcast_into(shape, x.shape()));
  FAKENPU_TRY(allocate(call, x.dtype(), shape));
  copy_strided(call.outputs[0], x, shape, broadcast_strides(x.shape(), shape.size()));
  return {};
}

// Tile

Result<> tile_rule(const InferCall& call) {
  FAKENPU_TRY(like_input(call));
  if (!call.outputs[0].dims) return {};
  Dims& dims = *call.outputs[0].dims;
  const Dims repeats = ranges(call, 1).value_or(Dims(dims.size()));
  if (repeats.size() != dims.size()) return invalid("{} repeats are given at rank {}", repeats.size(), dims.size());
  for (std::size_t i = 0; i < dims.size(); ++i) {
    Dims factors{dims[i], repeats[i]};
    FAKENPU_TRY(restrict_to_sizes(factors));
    dims[i] = volume(factors);
  }
  return restrict_to_sizes(dims);
}

Result<> tile_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  if (width_of(x.dtype()) == 0) return not_covered();
  FAKENPU_LET(repeats, sizes(call, 1));
  if (repeats.size() != x.rank()) return invalid("{} repeats are given at rank {}", repeats.size(), x.rank());
  // Each axis is walked as two: the repeat, which stays in place, and the original.
  const Strides original = strides_of(x.shape());
  Shape shape = x.shape(), walked;
  Strides strides;
  for (std::size_t i = 0; i < x.rank(); ++i) {
    if (__builtin_mul_overflow(shape[i], repeats[i], &shape[i])) shape[i] = INT64_MAX;  // past every limit
    if (repeats[i] != 1) {
      walked.push_back(repeats[i]);
      strides.push_back(0);
    }
    walked.push_back(x.shape()[i]);
    strides.push_back(original[i]);
  }
  FAKENPU_TRY(allocate(call, x.dtype(), shape));
  copy_strided(call.outputs[0], x, walked, strides);
  return {};
}

}  // namespace

std::span<const Builtin> movement_operators() {
  static constexpr Builtin table[] = {
      {"Concat", {1, many}, concat_rule, concat_kernel, many}, {"Expand", {2, 2}, expand_rule, expand_kernel, 1},
      {"Gather", {2, 2}, gather_rule, gather_kernel, 1},       {"GatherElements", {2, 2}, gather_elements_rule},
      {"Split", {1, 2, many}, split_rule, split_kernel, 1},    {"Tile", {2, 2}, tile_rule, tile_kernel, 1},
      {"Transpose", {}, transpose_rule, transpose_kernel, 1},
  };
  return table;
}

}  // namespace fakenpu::ops
