// Operators that make a tensor from attributes, sizes or positions.

#include <algorithm>
#include <cmath>

#include "sim/ops/builtin.h"
#include "sim/ops/dims.h"
#include "sim/ops/elements.h"
#include "sim/ops/strides.h"

namespace fakenpu::ops {
namespace {

// Constant

template <class T>
Tensor tensor_of(DType dtype, const Shape& shape, const T* values) {
  Tensor tensor(dtype, shape);
  std::copy_n(values, tensor.size(), tensor.writable<T>().data());
  return tensor;
}

Result<Tensor> constant_value(const Node& node) {
  if (const auto* value = node.attribute<Tensor>("value")) return *value;
  if (const auto* value = node.attribute<float>("value_float")) return tensor_of(DType::float32, {}, value);
  if (const auto* value = node.attribute<std::int64_t>("value_int")) return tensor_of(DType::int64, {}, value);
  if (const auto* list = node.attribute<std::vector<float>>("value_floats")) {
    return tensor_of(DType::float32, {std::ssize(*list)}, list->data());
  }
  if (const auto* list = node.attribute<std::vector<std::int64_t>>("value_ints")) {
    return tensor_of(DType::int64, {std::ssize(*list)}, list->data());
  }
  return not_covered();
}

Result<> constant_rule(const InferCall& call) {
  FAKENPU_LET(value, constant_value(call.node));
  const Facts known = Facts::of_constant(value);
  call.outputs[0].dtype = known.dtype;
  call.outputs[0].dims = known.dims;
  if (has_elements(known)) set_elements(call.outputs[0], *elements_of(known));
  return {};
}

Result<> constant_kernel(const ComputeCall& call) {
  FAKENPU_LET(value, constant_value(call.node));
  return share(call, value, value.shape());
}

// ConstantOfShape

Result<Tensor> fill_value(const Node& node) {
  const auto* value = node.attribute<Tensor>("value");
  if (value == nullptr) return Tensor::of_numbers(DType::float32, {}, {0});
  if (value->size() != 1) return invalid("the value has shape {}, but must be one element", to_string(value->shape()));
  return *value;
}

Result<> constant_of_shape_rule(const InferCall& call) {
  Facts& out = call.outputs[0];
  FAKENPU_LET(value, fill_value(call.node));
  out.dtype = value.dtype();
  out.dims = ranges(call, 0);
  if (out.dims) FAKENPU_TRY(restrict_to_sizes(*out.dims));
  const auto size = element_count(out);
  if (size && !is_float(out.dtype)) set_elements(out, Dims(*size, Dim::fixed(value.integer(0))));
  return {};
}

Result<> constant_of_shape_kernel(const ComputeCall& call) {
  FAKENPU_LET(value, fill_value(call.node));
  if (width_of(value.dtype()) == 0) return not_covered();
  FAKENPU_LET(shape, sizes(call, 0));
  FAKENPU_TRY(allocate(call, value.dtype(), shape));
  copy_strided(call.outputs[0], value, shape, Strides(shape.size(), 0));
  return {};
}

// Range

// Saturates, so that a length past every limit is refused as one.
Result<std::int64_t> range_length(const Tensor& start, const Tensor& limit, const Tensor& delta) {
  if (start.size() != 1 || limit.size() != 1 || delta.size() != 1) return invalid("the operands must be scalars");
  if (delta.number(0) == 0) return invalid("the delta is 0");
  if (is_integer(start.dtype())) {
    const __int128 span = __int128{limit.integer(0)} - start.integer(0), step = delta.integer(0);
    return static_cast<std::int64_t>(std::clamp<__int128>((span + step - (step > 0 ? 1 : -1)) / step, 0, INT64_MAX));
  }
  const auto span = static_cast<float>(limit.number(0) - start.number(0));
  const double length = std::ceil(span / delta.number(0));
  if (std::isnan(length)) return invalid("the length is not a number");
  return length < 0x1p62 ? static_cast<std::int64_t>(std::max(length, 0.0)) : INT64_MAX;
}

bool covers_range(DType dtype) { return dtype == DType::float32 || dtype == DType::int32 || dtype == DType::int64; }

Result<> range_rule(const InferCall& call) {
  FAKENPU_LET(dtype, common_type(call));
  if (!covers_range(dtype)) return not_covered();
  call.outputs[0].dtype = dtype;
  Dim& length = call.outputs[0].dims.emplace(1)[0];
  if (call.inputs[0]->value && call.inputs[1]->value && call.inputs[2]->value) {
    FAKENPU_LET(exact, range_length(call.inputs[0]->value, call.inputs[1]->value, call.inputs[2]->value));
    length = Dim::fixed(exact);
    return {};
  }
  Dim scalars[3];
  for (std::size_t i = 0; i < 3; ++i) {
    const Facts& in = *call.inputs[i];
    if ((!in.value && !in.elements) || element_count(in) != 1) return {};
    scalars[i] = elements_of(in)->front();
  }
  const auto& [start, limit, delta] = scalars;
  if (!delta.is_fixed() || delta.min == 0 || delta.min == INT64_MIN) return {};
  const Dim span = maximum(delta.min > 0 ? limit - start : start - limit, Dim::fixed(0));
  length = divide_up(span, std::abs(delta.min), call.symbols);
  return {};
}

Result<> range_kernel(const ComputeCall& call) {
  FAKENPU_LET(dtype, common_type(call));
  if (!covers_range(dtype)) return not_covered();
  FAKENPU_LET(length, range_length(*call.inputs[0], *call.inputs[1], *call.inputs[2]));
  FAKENPU_TRY(allocate(call, dtype, {length}));
  return with_number_type(dtype, [&]<class T>(T) {
    auto next = static_cast<Wrapping<T>>(call.inputs[0]->as<T>()[0]);
    for (T& element : call.outputs[0].writable<T>()) {
      element = static_cast<T>(next);
      next += static_cast<Wrapping<T>>(call.inputs[2]->as<T>()[0]);
    }
    return Result<>();
  });
}

// Shape and Size

template <class T>
std::span<const T> chosen_sizes(const Node& node, std::span<const T> sizes) {
  const std::int64_t rank = std::ssize(sizes);
  const auto place = [&](std::int64_t axis) {
    return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const std::int64_t start = place(integer_attribute(node, "start", 0)),
                     end = place(integer_attribute(node, "end", rank));
  return sizes.subspan(start, std::max(start, end) - start);
}

Result<> shape_rule(const InferCall& call) {
  Facts& out = call.outputs[0];
  out.dtype = DType::int64;
  out.dims.emplace(1);
  if (!call.inputs[0]->dims) return {};
  const auto sizes = chosen_sizes<Dim>(call.node, *call.inputs[0]->dims);
  out.dims->front() = Dim::fixed(std::ssize(sizes));
  set_elements(out, sizes);
  return {};
}

Result<> shape_kernel(const ComputeCall& call) {
  const auto sizes = chosen_sizes<std::int64_t>(call.node, call.inputs[0]->shape());
  FAKENPU_TRY(allocate(call, DType::int64, {std::ssize(sizes)}));
  std::ranges::copy(sizes, call.outputs[0].writable<std::int64_t>().begin());
  return {};
}

Result<> size_rule(const InferCall& call) {
  call.outputs[0].dtype = DType::int64;
  call.outputs[0].dims.emplace();
  set_elements(call.outputs[0], Dims{call.inputs[0]->dims ? volume(*call.inputs[0]->dims) : Dim()});
  return {};
}

Result<> size_kernel(const ComputeCall& call) {
  FAKENPU_TRY(allocate(call, DType::int64, {}));
  call.outputs[0].set_integer(0, static_cast<std::int64_t>(call.inputs[0]->size()));
  return {};
}

// NonZero. As in ONNX Runtime, a scalar counts as a list of one.

Result<> non_zero_rule(const InferCall& call) {
  const std::optional<Dims>& in = call.inputs[0]->dims;
  call.outputs[0].dtype = DType::int64;
  Dims& dims = call.outputs[0].dims.emplace(2);
  if (in) dims = {Dim::fixed(std::max<std::int64_t>(std::ssize(*in), 1)), Dim{0, volume(*in).max}};
  return {};
}

Result<> non_zero_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  const Shape shape = x.rank() == 0 ? Shape{1} : x.shape();
  return with_number_type(x.dtype() == DType::boolean ? DType::uint8 : x.dtype(), [&]<class T>(T zero) -> Result<> {
    const std::int64_t found = std::ssize(x.as<T>()) - std::ranges::count(x.as<T>(), zero);
    FAKENPU_TRY(allocate(call, DType::int64, {std::ssize(shape), found}));
    std::int64_t* column = call.outputs[0].writable<std::int64_t>().data();
    Shape position(shape.size(), 0);
    for (const T element : x.as<T>()) {
      if (element != zero) {
        for (std::size_t axis = 0; axis < shape.size(); ++axis) column[axis * found] = position[axis];
        ++column;
      }
      for (std::size_t axis = shape.size(); axis-- > 0 && ++position[axis] == shape[axis];) position[axis] = 0;
    }
    return {};
  });
}

}  // namespace

std::span<const Builtin> source_operators() {
  static constexpr Builtin table[] = {
      {"Constant", {0, 0}, constant_rule, constant_kernel},
      {"ConstantOfShape", {}, constant_of_shape_rule, constant_of_shape_kernel},
      {"NonZero", {}, non_zero_rule, non_zero_kernel},
      {"Range", {3, 3}, range_rule, range_kernel},
      {"Shape", {}, shape_rule, shape_kernel},
      {"Size", {}, size_rule, size_kernel},
  };
  return table;
}

}  // namespace fakenpu::ops
