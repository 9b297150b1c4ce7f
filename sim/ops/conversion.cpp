// Operators that change the type of each element.

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/base/enum_names.h"
#include "sim/ops/builtin.h"
#include "sim/ops/elements.h"

namespace fakenpu::ops {
namespace {

// `undefined` if the attribute is absent.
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

// Cast

Result<> infer_cast(const InferCall& call, DType dtype) {
  if (dtype == DType::string) return not_covered();
  FAKENPU_TRY(converted(call, dtype));
  if (has_elements(*call.inputs[0])) set_elements(call.outputs[0], *elements_of(*call.inputs[0]));
  return {};
}

Result<> cast_rule(const InferCall& call) {
  FAKENPU_LET(dtype, type_attribute(call.node, "to"));
  if (dtype == DType::undefined) return invalid("the attribute \"to\" names no type");
  return infer_cast(call, dtype);
}

Result<> cast_like_rule(const InferCall& call) { return infer_cast(call, call.inputs[1]->dtype); }

bool is_castable(DType dtype) {
  if (is_integer(dtype)) return dtype != DType::uint64 && width_of(dtype) > 0;
  return dtype == DType::float32 || dtype == DType::float16 || dtype == DType::boolean;
}

// A float that no integer of the type can hold, for which ONNX defines no result, saturates to int64 and then wraps.
Result<> cast_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  FAKENPU_LET(dtype, type_attribute(call.node, "to"));
  if (dtype == x.dtype()) return share(call, x, x.shape());
  if (!is_castable(x.dtype()) || !is_castable(dtype)) return not_covered();
  FAKENPU_TRY(allocate(call, dtype, x.shape()));
  Tensor& out = call.outputs[0];
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (is_float(x.dtype())) {
      out.set_number(i, x.number(i));
    } else if (is_float(dtype)) {
      out.set_number(i, static_cast<float>(x.integer(i)));  // by way of double it could round twice
    } else {
      out.set_integer(i, x.integer(i));
    }
  }
  return {};
}

// QuantizeLinear and DequantizeLinear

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

// How many elements in a row share one scale.
Result<std::size_t> run_length(const ComputeCall& call) {
  const Tensor &x = *call.inputs[0], &scale = *call.inputs[1];
  const Tensor* zero_point = operand(call, 2);
  if (scale.dtype() != DType::float32 || scale.rank() > 1 || integer_attribute(call.node, "block_size", 0) != 0 ||
      integer_attribute(call.node, "precision", 0) != 0) {
    return not_covered();
  }
  if (zero_point != nullptr && zero_point->size() != scale.size()) {
    return invalid("there are {} scales, but {} zero points", scale.size(), zero_point->size());
  }
  if (scale.size() == 1) return x.size();
  FAKENPU_LET(axis, to_axis(integer_attribute(call.node, "axis", 1), x.rank()));
  if (scale.shape()[0] != x.shape()[axis]) {
    return invalid("there are {} scales, but axis {} has size {}", scale.size(), axis, x.shape()[axis]);
  }
  return count(x.shape(), axis + 1, x.rank());
}

template <class From, class To, class Function>
Result<> convert_runs(const ComputeCall& call, DType dtype, Function function) {
  FAKENPU_LET(run, run_length(call));
  FAKENPU_TRY(allocate(call, dtype, call.inputs[0]->shape()));
  const auto in = call.inputs[0]->as<From>();
  const auto scales = call.inputs[1]->as<float>();
  const Tensor* zero_points = operand(call, 2);
  To* out = call.outputs[0].writable<To>().data();
  for (std::size_t first = 0; first < in.size(); first += run) {
    const std::size_t channel = first / run % scales.size();
    const float scale = scales[channel];
    const std::int64_t zero_point = zero_points != nullptr ? zero_points->integer(channel) : 0;
    for (std::size_t i = first; i < first + run; ++i) out[i] = function(in[i], scale, zero_point);
  }
  return {};
}

template <class T>
T quantize(float x, float scale, std::int64_t zero_point) {
  const float level = std::nearbyint(x / scale) + static_cast<float>(zero_point);
  constexpr float min = std::numeric_limits<T>::min(), max = std::numeric_limits<T>::max();
  return static_cast<T>(level > min ? std::min(level, max) : min);  // NaN gives the minimum
}

Result<> quantize_kernel(const ComputeCall& call) {
  const Tensor* zero_point = operand(call, 2);
  FAKENPU_LET(dtype, quantised_type(call, zero_point != nullptr ? zero_point->dtype() : DType::undefined));
  if (call.inputs[0]->dtype() != DType::float32) return not_covered();
  if (dtype == DType::uint8) return convert_runs<float, std::uint8_t>(call, dtype, quantize<std::uint8_t>);
  if (dtype == DType::int8) return convert_runs<float, std::int8_t>(call, dtype, quantize<std::int8_t>);
  return not_covered();
}

Result<> dequantize_kernel(const ComputeCall& call) {
  const DType dtype = call.inputs[0]->dtype();
  if (const Tensor* zero_point = operand(call, 2); zero_point != nullptr && zero_point->dtype() != dtype) {
    return invalid("the zero point is {}, but the tensor is {}", name_of(zero_point->dtype()), name_of(dtype));
  }
  FAKENPU_LET(stated, type_attribute(call.node, "output_dtype"));
  if (stated != DType::undefined && stated != DType::float32) return not_covered();
  const auto dequantize = [](std::int64_t level, float scale, std::int64_t zero_point) {
    return static_cast<float>(level - zero_point) * scale;
  };
  if (dtype == DType::uint8) return convert_runs<std::uint8_t, float>(call, DType::float32, dequantize);
  if (dtype == DType::int8) return convert_runs<std::int8_t, float>(call, DType::float32, dequantize);
  if (dtype == DType::int32) return convert_runs<std::int32_t, float>(call, DType::float32, dequantize);
  return not_covered();
}

}  // namespace

std::span<const Builtin> conversion_operators() {
  static constexpr Builtin table[] = {
      {"Cast", {}, cast_rule, cast_kernel},
      {"CastLike", {2, 2}, cast_like_rule},
      {"DequantizeLinear", {2, 3}, dequantize_rule, dequantize_kernel},
      {"DynamicQuantizeLinear", {1, 1, 3}, dynamic_quantize_rule},
      {"QuantizeLinear", {2, 3}, quantize_rule, quantize_kernel},
      {.op = "DequantizeLinear", .arity = {2, 3}, .rule = dequantize_rule, .domain = "com.microsoft"},
      {.op = "QuantizeLinear", .arity = {2, 3}, .rule = quantize_rule, .domain = "com.microsoft"},
  };
  return table;
}

}  // namespace fakenpu::ops
