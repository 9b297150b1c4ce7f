#include <onnx/onnx_pb.h>

#include <utility>

#include "sim/base/fail.h"
#include "sim/base/limits.h"
#include "sim/graph/declared.h"
#include "sim/onnx/read/protos.h"

namespace fakenpu {
namespace {

// Of a dense or a sparse tensor.
template <class Proto>
Result<Value> tensor_type_from_proto(const Proto& type) {
  FAKENPU_LET(dtype, dtype_from_proto(type.elem_type()));
  Value value{.dtype = dtype};
  if (!type.has_shape()) return value;
  FAKENPU_TRY(check_rank(type.shape().dim_size()));
  value.dims.emplace();
  for (const auto& dim : type.shape().dim()) {
    // Some exporters write -1 for a size that they do not know.
    const bool sized = dim.has_dim_value() && dim.dim_value() >= 0;
    value.dims->push_back({sized ? std::optional(dim.dim_value()) : std::nullopt, dim.dim_param()});
  }
  return value;
}

Result<Value> type_from_proto(const onnx::TypeProto& type) {
  const auto inside = [](DType container, Result<Value> item) {
    return std::move(item).transform([&](Value part) { return Value{.dtype = container, .parts = {std::move(part)}}; });
  };
  if (type.has_sequence_type()) return inside(DType::sequence, type_from_proto(type.sequence_type().elem_type()));
  if (type.has_optional_type()) return inside(DType::optional, type_from_proto(type.optional_type().elem_type()));
  if (type.has_sparse_tensor_type()) return inside(DType::sparse, tensor_type_from_proto(type.sparse_tensor_type()));
  if (!type.has_map_type()) return tensor_type_from_proto(type.tensor_type());
  FAKENPU_LET(keys, dtype_from_proto(type.map_type().key_type()));
  FAKENPU_LET(values, type_from_proto(type.map_type().value_type()));
  return Value{.dtype = DType::map, .parts = {Value{.dtype = keys}, std::move(values)}};
}

}  // namespace

Result<DType> dtype_from_proto(int element_type) {
  if (element_type != 0 && dtype_numbered(element_type) == DType::undefined) {
    return fail(invalid, "its element type {} is unknown", element_type);
  }
  return static_cast<DType>(element_type);
}

Result<> check_rank(int rank) {
  if (std::cmp_less_equal(rank, limits::rank)) return {};
  return fail(Status::limit_exceeded, "rank {} is past the rank limit of {}", rank, limits::rank);
}

Result<> declare_type(const onnx::TypeProto& type, Value& value) {
  FAKENPU_LET(declared, type_from_proto(type));
  if (value.dtype != DType::undefined || !has_whole_type(declared)) return {};  // the first declaration stands
  if (declared.dtype == DType::sparse && value.initializer) declared = Value(declared.parts[0]);  // it was made dense
  value.dtype = declared.dtype;
  value.dims = std::move(declared.dims);
  value.parts = std::move(declared.parts);
  return {};
}

}  // namespace fakenpu
