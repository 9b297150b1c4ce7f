#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "sim/base/enum_names.h"
#include "sim/base/fail.h"
#include "sim/base/limits.h"
#include "sim/onnx/read/external_data.h"
#include "sim/onnx/read/protos.h"

namespace fakenpu {
namespace {

Result<Shape> shape_from_proto(const google::protobuf::RepeatedField<std::int64_t>& dims) {
  FAKENPU_TRY(check_rank(dims.size()));
  Shape shape(dims.begin(), dims.end());
  if (std::ranges::any_of(shape, [](std::int64_t dim) { return dim < 0; })) {
    return fail(invalid, "its shape {} has a negative size", to_string(shape));
  }
  return shape;
}

// ONNX keeps narrow types in wider fields: one element to an entry, or one byte for the packed types.
template <class Entry>
Result<Tensor> tensor_from_entries(const google::protobuf::RepeatedField<Entry>& entries, DType dtype,
                                   const Shape& shape, std::size_t bytes) {
  const std::size_t width = std::clamp<std::size_t>(bits_of(dtype) / 8, 1, sizeof(Entry));
  if (std::cmp_not_equal(entries.size(), bytes / width)) {
    return fail(invalid, "it has {} values, but {}{} needs {}", entries.size(), name_of(dtype), to_string(shape),
                bytes / width);
  }
  Tensor tensor(dtype, shape);
  std::byte* to = tensor.writable_bytes().data();
  for (int i = 0; i < entries.size(); ++i) {
    std::memcpy(to + i * width, &entries[i], width);
    if constexpr (std::is_integral_v<Entry>) {
      if (is_integer(dtype) && bits_of(dtype) >= 8 && static_cast<Entry>(tensor.integer(i)) != entries[i]) {
        return fail(invalid, "its value {} does not fit {}", entries[i], name_of(dtype));
      }
    }
  }
  return tensor;
}

Result<Tensor> tensor_from_raw(std::string& raw, DType dtype, const Shape& shape, std::size_t bytes) {
  if (raw.size() != bytes) {
    return fail(invalid, "it has {} bytes, but {}{} needs {}", raw.size(), name_of(dtype), to_string(shape), bytes);
  }
  if (bytes < 1024) {
    Tensor tensor(dtype, shape);
    std::memcpy(tensor.writable_bytes().data(), raw.data(), bytes);
    return tensor;
  }
  // Weights stay where the parser put them.
  const auto owner = std::make_shared<std::string>(std::move(raw));
  return Tensor(dtype, shape, std::shared_ptr<std::byte[]>(owner, reinterpret_cast<std::byte*>(owner->data())));
}

Result<Tensor> tensor_elements(onnx::TensorProto& proto, DType dtype, const Shape& shape, std::size_t bytes,
                               const std::optional<std::string>& file) {
  if (dtype == DType::string) {
    const std::size_t needed = Tensor(dtype, shape, nullptr).size();
    if (std::cmp_equal(proto.string_data_size(), needed))
      return Tensor::of_strings(shape, {proto.string_data().begin(), proto.string_data().end()});
    return fail(invalid, "it has {} values, but string{} needs {}", proto.string_data_size(), to_string(shape), needed);
  }
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    if (!file) return fail(invalid, "only a model in a file of its own can have external data");
    ExternalData data;
    for (const onnx::StringStringEntryProto& entry : proto.external_data()) {
      if (entry.key() == "location") data.location = entry.value();
      if (entry.key() == "offset") data.offset = entry.value();
      if (entry.key() == "length") data.length = entry.value();
    }
    return read_external_tensor(*file, data, dtype, shape);
  }
  if (proto.has_raw_data()) return tensor_from_raw(*proto.mutable_raw_data(), dtype, shape, bytes);
  switch (dtype) {
    case DType::float32:
    case DType::complex64:
      return tensor_from_entries(proto.float_data(), dtype, shape, bytes);
    case DType::float64:
    case DType::complex128:
      return tensor_from_entries(proto.double_data(), dtype, shape, bytes);
    case DType::int64:
      return tensor_from_entries(proto.int64_data(), dtype, shape, bytes);
    case DType::uint32:
    case DType::uint64:
      return tensor_from_entries(proto.uint64_data(), dtype, shape, bytes);
    default:
      return tensor_from_entries(proto.int32_data(), dtype, shape, bytes);
  }
}

}  // namespace

Result<Tensor> tensor_from_proto(onnx::TensorProto& proto, const std::optional<std::string>& file) {
  FAKENPU_LET(dtype, dtype_from_proto(proto.data_type()));
  if (dtype == DType::undefined) return fail(invalid, "it has no element type");
  FAKENPU_LET(shape, shape_from_proto(proto.dims()));
  const auto bytes = byte_size(dtype, shape);
  if (!bytes || *bytes > limits::tensor_bytes) {
    return fail(Status::limit_exceeded, "{}{} {} the tensor size limit of {} bytes", name_of(dtype), to_string(shape),
                bytes ? "is past" : "overflows, far past", limits::tensor_bytes);
  }
  auto tensor = tensor_elements(proto, dtype, shape, *bytes, file);
  if (tensor && dtype == DType::boolean) {
    for (std::uint8_t& element : tensor->writable<std::uint8_t>()) element = element != 0 ? 1 : 0;
  }
  return tensor;
}

Result<Tensor> tensor_from_proto(onnx::SparseTensorProto& proto, const std::optional<std::string>& file) {
  FAKENPU_LET(values, tensor_from_proto(*proto.mutable_values(), file));
  FAKENPU_LET(shape, shape_from_proto(proto.dims()));
  const std::size_t width = bits_of(values.dtype()) / 8;
  if (width == 0 || values.dtype() == DType::string)
    return fail(invalid, "a sparse tensor cannot hold {}", name_of(values.dtype()));
  FAKENPU_LET(dense, Tensor::allocate(values.dtype(), shape));
  std::ranges::fill(dense.writable_bytes(), std::byte{0});
  if (values.size() == 0) return dense;

  // For each value, its place among all elements, or else one coordinate for each axis.
  FAKENPU_LET(indices, tensor_from_proto(*proto.mutable_indices(), file));
  const Shape extents = indices.rank() == 1 ? Shape{static_cast<std::int64_t>(dense.size())} : shape;
  if (!is_integer(indices.dtype()) || indices.size() != values.size() * extents.size()) {
    return fail(invalid, "its indices are {}{}, which do not place {} values", name_of(indices.dtype()),
                to_string(indices.shape()), values.size());
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::size_t place = 0;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      const std::int64_t index = indices.integer(i * extents.size() + axis);
      if (index < 0 || index >= extents[axis]) {
        return fail(invalid, "its index {} is outside its shape {}", index, to_string(shape));
      }
      place = place * extents[axis] + index;
    }
    std::memcpy(dense.writable_bytes().data() + place * width, values.bytes().data() + i * width, width);
  }
  return dense;
}

}  // namespace fakenpu
