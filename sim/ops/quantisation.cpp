// QuantizeLinear and DequantizeLinear.

#include <algorithm>
#include <cmath>

#include "sim/base/enum_names.h"
#include "sim/ops/small.h"

namespace fakenpu::ops {
namespace {

template <class Call>
Result<DType> quantised_type(const Call& call, DType zero_point) {
  FAKENPU_LET(stated, type_attribute(call.node, "output_dtype"));
  if (operand(call, 2) == nullptr) return stated != DType::undefined ? stated : DType::uint8;
  if (stated != DType::undefined && zero_point != DType::undefined && stated != zero_point) {
    return invalid("output_dtype is {}, but the zero point is {}", name_of(stated), name_of(zero_point));
  }
  return zero_point;
}

Result<> quantize_rule(const InferCall& call) {
  const Facts* zero_point = operand(call, 2);
  FAKENPU_LET(dtype, quantised_type(call, zero_point != nullptr ? zero_point->dtype : DType::undefined));
  return converted(call, dtype);
}

Result<> dequantize_rule(const InferCall& call) {
  FAKENPU_LET(stated, type_attribute(call.node, "output_dtype"));
  return converted(call, stated != DType::undefined ? stated : call.inputs[1]->dtype);
}

Result<> dynamic_quantize_rule(const InferCall& call) {
  for (std::size_t i = 1; i < call.outputs.size(); ++i) {
    call.outputs[i].dtype = i == 1 ? DType::float32 : DType::uint8;
    call.outputs[i].dims.emplace();
  }
  return converted(call, DType::uint8);
}

// Which scale and zero point each element has.
struct ScaleLayout {
  std::size_t run = 1;     // elements in a row that share them
  std::size_t length = 1;  // of the axis along which they change
  std::size_t inner = 1;   // the stride of that axis
  std::size_t block = 0;   // if not 0, they change along every axis, but along this one only after so many

  std::size_t scale_of(std::size_t element) const {
    const std::size_t row = element / inner;
    if (block == 0) return row % length;
    return (row / length * ((length + block - 1) / block) + row % length / block) * inner + element % inner;
  }
};

Result<ScaleLayout> scale_layout(const ComputeCall& call) {
  const Tensor &x = *call.inputs[0], &scale = *call.inputs[1];
  const Tensor* zero_point = operand(call, 2);
  const std::int64_t block = integer_attribute(call.node, "block_size", 0);
  if (!is_float(scale.dtype()) || (block == 0 && scale.rank() > 1) || block < 0 || block > INT32_MAX ||
      integer_attribute(call.node, "precision", 0) != 0) {
    return not_covered();
  }
  if (zero_point != nullptr && zero_point->size() != scale.size()) {
    return invalid("there are {} scales, but {} zero points", scale.size(), zero_point->size());
  }
  if (block == 0 && scale.size() == 1) return ScaleLayout{.run = x.size()};
  FAKENPU_LET(axis, to_axis(integer_attribute(call.node, "axis", 1), x.rank()));
  const auto length = static_cast<std::size_t>(x.shape()[axis]);
  const auto inner = static_cast<std::size_t>(count(x.shape(), axis + 1, x.rank()));
  if (block == 0) {
    if (scale.size() == length) return ScaleLayout{inner, length, inner};
    return invalid("there are {} scales, but axis {} has size {}", scale.size(), axis, length);
  }
  Shape blocks = x.shape();
  blocks[axis] = (blocks[axis] + block - 1) / block;
  if (scale.shape() != blocks || !is_small(call)) return not_covered();
  return ScaleLayout{1, length, inner, static_cast<std::size_t>(block)};
}

// `convert` gets the position of an element, its scale and its zero point.
template <class Convert>
Result<> convert_runs(const ComputeCall& call, DType dtype, Convert convert) {
  FAKENPU_LET(layout, scale_layout(call));
  FAKENPU_TRY(allocate(call, dtype, call.inputs[0]->shape()));
  const Tensor* zero_points = operand(call, 2);
  for (std::size_t first = 0; first < call.inputs[0]->size(); first += layout.run) {
    const std::size_t at = layout.scale_of(first);
    const auto scale = static_cast<float>(call.inputs[1]->number(at));
    const std::int64_t zero_point = zero_points != nullptr ? zero_points->integer(at) : 0;
    for (std::size_t i = first; i < first + layout.run; ++i) convert(i, scale, zero_point);
  }
  return {};
}

bool is_level_type(DType dtype) { return is_integer(dtype) && bits_of(dtype) >= 4 && bits_of(dtype) <= 16; }

Result<> quantize_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  const Tensor* zero_points = operand(call, 2);
  FAKENPU_LET(dtype, quantised_type(call, zero_points != nullptr ? zero_points->dtype() : DType::undefined));
  if (x.dtype() != DType::float32 || call.inputs[1]->dtype() != DType::float32 || !is_level_type(dtype))
    return not_covered();
  const auto levels = static_cast<float>(1 << bits_of(dtype));
  const float min = is_signed_integer(dtype) ? -levels / 2 : 0, max = min + levels - 1;
  const auto level = [&, in = x.as<float>()](std::size_t i, float scale, std::int64_t zero_point) {
    const float exact = std::nearbyint(in[i] / scale) + static_cast<float>(zero_point);
    return static_cast<std::int32_t>(exact > min ? std::min(exact, max) : min);  // NaN gives the minimum
  };
  Tensor& out = call.outputs[0];
  if (bits_of(dtype) == 8) {
    return convert_runs(call, dtype, [&](std::size_t i, float scale, std::int64_t zero_point) {
      out.writable<std::uint8_t>()[i] = static_cast<std::uint8_t>(level(i, scale, zero_point));
    });
  }
  return convert_runs(call, dtype, [&](std::size_t i, float scale, std::int64_t zero_point) {
    out.set_integer(i, level(i, scale, zero_point));
  });
}

template <class Level>
Result<> dequantize_to_float32(const ComputeCall& call) {
  return convert_runs(call, DType::float32,
                      [&, in = call.inputs[0]->as<Level>()](std::size_t i, float scale, std::int64_t zero_point) {
                        call.outputs[0].writable<float>()[i] = static_cast<float>(in[i] - zero_point) * scale;
                      });
}

Result<> dequantize_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  if (const Tensor* zero_point = operand(call, 2); zero_point != nullptr && zero_point->dtype() != x.dtype()) {
    return invalid("the zero point is {}, but the tensor is {}", name_of(zero_point->dtype()), name_of(x.dtype()));
  }
  const DType dtype = call.inputs[1]->dtype();
  FAKENPU_LET(stated, type_attribute(call.node, "output_dtype"));
  if (stated != DType::undefined && stated != dtype) return not_covered();
  if (dtype == DType::float32 && x.dtype() == DType::uint8) return dequantize_to_float32<std::uint8_t>(call);
  if (dtype == DType::float32 && x.dtype() == DType::int8) return dequantize_to_float32<std::int8_t>(call);
  if (!is_level_type(x.dtype()) && x.dtype() != DType::int32) return not_covered();
  return convert_runs(call, dtype, [&](std::size_t i, float scale, std::int64_t zero_point) {
    call.outputs[0].set_number(i, static_cast<float>(x.integer(i) - zero_point) * scale);
  });
}

}  // namespace

std::span<const Builtin> quantisation_operators() {
  static constexpr Builtin table[] = {
      {"DequantizeLinear", {2, 3}, dequantize_rule, dequantize_kernel},
      {"DynamicQuantizeLinear", {1, 1, 3}, dynamic_quantize_rule},
      {"QuantizeLinear", {2, 3}, quantize_rule, quantize_kernel},
      {"DequantizeLinear", {2, 3}, dequantize_rule, dequantize_kernel, 0, "com.microsoft"},
      {"QuantizeLinear", {2, 3}, quantize_rule, quantize_kernel, 0, "com.microsoft"},
  };
  return table;
}

}  // namespace fakenpu::ops
