#include "sim/ops/builtin.h"

#include <algorithm>

#include "sim/base/enum_names.h"
#include "sim/base/limits.h"
#include "sim/ops/dims.h"

namespace fakenpu::ops {
namespace {

DType type_of(const Facts& facts) { return facts.dtype; }
DType type_of(const Tensor& tensor) { return tensor.dtype(); }

template <class Operand>
Result<DType> shared_type(std::span<const Operand* const> operands) {
  DType shared = DType::undefined;
  for (const Operand* each : operands) {
    const DType dtype = each != nullptr ? type_of(*each) : DType::undefined;
    if (shared == DType::undefined) shared = dtype;
    if (dtype != DType::undefined && dtype != shared) {
      return invalid("operands of types {} and {} must have one type", name_of(shared), name_of(dtype));
    }
  }
  return shared;
}

template <class T>
std::span<const T> list_attribute(const Node& node, std::string_view name) {
  const auto* list = node.attribute<std::vector<T>>(name);
  return list != nullptr ? *list : std::span<const T>();
}

bool is_within_limits(const ComputeCall& call, DType dtype, const Shape& shape) {
  const auto size = byte_size(dtype, shape);
  return size && *size <= call.tensor_bytes_max && shape.size() <= limits::rank;
}

[[gnu::cold]] Result<> which_limit(const ComputeCall& call, DType dtype, const Shape& shape) {
  return std::unexpected(Tensor::allocate(dtype, shape, call.tensor_bytes_max).error());
}

}  // namespace

std::unexpected<Error> not_covered() { return std::unexpected(Error{Status::unsupported, {}}); }

std::string_view text_attribute(const Node& node, std::string_view name, std::string_view absent) {
  const auto* text = node.attribute<std::string>(name);
  return text != nullptr ? std::string_view(*text) : absent;
}

std::span<const std::int64_t> integers_attribute(const Node& node, std::string_view name) {
  return list_attribute<std::int64_t>(node, name);
}

std::span<const float> floats_attribute(const Node& node, std::string_view name) {
  return list_attribute<float>(node, name);
}

Result<Integers> integers(const ComputeCall& call, std::size_t index, std::string_view attribute) {
  const Tensor* tensor = operand(call, index);
  if (tensor == nullptr) {
    const auto list = integers_attribute(call.node, attribute);
    return Integers(list.begin(), list.end());
  }
  if ((tensor->dtype() != DType::int64 && tensor->dtype() != DType::int32) || tensor->rank() > 1) {
    return invalid("operand {} is {}{}, but must be a list of integers", index, name_of(tensor->dtype()),
                   to_string(tensor->shape()));
  }
  // A list has at most two entries for each axis or, in Split, one for each output.
  if (tensor->size() > std::max(2 * limits::rank, call.outputs.size())) {
    return fail(Status::limit_exceeded, "operand {} has {} entries, past the rank limit of {}", index, tensor->size(),
                limits::rank);
  }
  Integers list(tensor->size());
  for (std::size_t i = 0; i < list.size(); ++i) list[i] = tensor->integer(i);
  return list;
}

Result<Shape> sizes(const ComputeCall& call, std::size_t index) {
  FAKENPU_LET(list, integers(call, index));
  for (const std::int64_t size : list) {
    if (size < 0) return invalid("operand {} is {}, but no size can be negative", index, to_string(list));
  }
  return list;
}

Result<> restrict_to_sizes(Dims& ranges) {
  std::int64_t elements_min = 1;
  for (Dim& range : ranges) {
    const auto size = intersect(range, Dim());
    if (!size) return invalid("a size cannot be {}", to_string(range));
    range = *size;
    if (__builtin_mul_overflow(elements_min, range.min, &elements_min)) {
      return fail(Status::limit_exceeded, "its size overflows, far past the tensor size limit of {} bytes",
                  limits::tensor_bytes);
    }
  }
  return {};
}

Result<std::size_t> to_axis(std::int64_t axis, std::size_t rank) {
  const auto end = static_cast<std::int64_t>(rank);
  if (axis < -end || axis >= end) return invalid("there is no axis {} at rank {}", axis, rank);
  return static_cast<std::size_t>(axis < 0 ? axis + end : axis);
}

Result<Integers> to_axes(Integers axes, std::size_t rank) {
  for (std::size_t i = 0; i < axes.size(); ++i) {
    FAKENPU_LET(axis, to_axis(axes[i], rank));
    axes[i] = static_cast<std::int64_t>(axis);
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      if (axes[earlier] == axes[i]) return invalid("axis {} is given twice", axis);
    }
  }
  return axes;
}

Integers first_axes(std::size_t count) {
  Integers axes(count);
  for (std::size_t i = 0; i < count; ++i) axes[i] = static_cast<std::int64_t>(i);
  return axes;
}

Result<AxisSet> AxisSet::of(const Integers& axes, std::size_t rank) {
  static_assert(limits::rank <= 64);
  std::uint64_t bits = 0;
  for (const std::int64_t each : axes) {
    FAKENPU_LET(axis, to_axis(each, rank));
    bits |= std::uint64_t{1} << axis;
  }
  return AxisSet(bits);
}

Result<DType> common_type(const InferCall& call, std::size_t first) { return shared_type(call.inputs.subspan(first)); }

Result<DType> common_type(const ComputeCall& call, std::size_t first) {
  return shared_type(call.inputs.subspan(first));
}

Result<DType> type_attribute(const Node& node, std::string_view name) {
  const std::int64_t number = integer_attribute(node, name, 0);
  if (number != 0 && dtype_numbered(number) == DType::undefined) return invalid("{} = {} is no type", name, number);
  return static_cast<DType>(number);
}

Result<> converted(const InferCall& call, DType dtype) {
  call.outputs[0].dtype = dtype;
  call.outputs[0].dims = call.inputs[0]->dims;
  return {};
}

Result<> like_input(const InferCall& call) {
  call.outputs[0].dtype = call.inputs[0]->dtype;
  call.outputs[0].dims = call.inputs[0]->dims;
  return {};
}

Result<> allocate(const ComputeCall& call, DType dtype, const Shape& shape, std::size_t output) {
  if (!is_within_limits(call, dtype, shape)) return which_limit(call, dtype, shape);
  call.outputs[output] = Tensor(dtype, shape);
  return {};
}

Result<> share(const ComputeCall& call, const Tensor& tensor, const Shape& shape) {
  if (!is_within_limits(call, tensor.dtype(), shape)) return which_limit(call, tensor.dtype(), shape);
  call.outputs[0] = tensor.reshaped(shape);
  return {};
}

}  // namespace fakenpu::ops
