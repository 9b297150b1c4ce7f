// Operators whose result has the type that an attribute or an operand names.

#include "sim/ops/builtin.h"
#include "sim/ops/elements.h"

namespace fakenpu::ops {
namespace {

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
  return is_float(dtype) || dtype == DType::boolean;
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
    if (dtype == DType::float64 || is_float(x.dtype())) {
      out.set_number(i, x.number(i));
    } else if (is_float(dtype)) {
      out.set_number(i, static_cast<float>(x.integer(i)));  // by way of double it could round twice
    } else {
      out.set_integer(i, x.integer(i));
    }
  }
  return {};
}

Result<> typed_like_rule(const InferCall& call) {
  FAKENPU_LET(stated, type_attribute(call.node, "dtype"));
  return converted(call, stated != DType::undefined ? stated : call.inputs[0]->dtype);
}

Result<> random_rule(const InferCall& call) {
  FAKENPU_LET(stated, type_attribute(call.node, "dtype"));
  call.outputs[0].dtype = stated != DType::undefined ? stated : DType::float32;
  Dims& dims = call.outputs[0].dims.emplace();
  for (const std::int64_t size : integers_attribute(call.node, "shape")) dims.push_back(Dim::fixed(size));
  return restrict_to_sizes(dims);
}

}  // namespace

std::span<const Builtin> conversion_operators() {
  static constexpr Builtin table[] = {
      {"Bernoulli", {}, typed_like_rule},     {"Cast", {}, cast_rule, cast_kernel},
      {"CastLike", {2, 2}, cast_like_rule},   {"EyeLike", {}, typed_like_rule},
      {"RandomNormal", {0, 0}, random_rule},  {"RandomNormalLike", {}, typed_like_rule},
      {"RandomUniform", {0, 0}, random_rule}, {"RandomUniformLike", {}, typed_like_rule},
  };
  return table;
}

}  // namespace fakenpu::ops
