#include "sim/onnx/runtime/ort_api.h"

#include <algorithm>
#include <cstring>

#include "sim/base/enum_names.h"
#include "sim/base/fail.h"

namespace fakenpu {
namespace {

// ONNX Runtime numbers element types as ONNX does.
Result<Value> from_tensor_type(const OrtApi& api, const OrtTensorTypeAndShapeInfo* info) {
  ONNXTensorElementDataType type{};
  std::size_t rank = 0;
  FAKENPU_TRY(ort_check(api, api.GetTensorElementType(info, &type)));
  FAKENPU_TRY(ort_check(api, api.GetDimensionsCount(info, &rank)));
  Value value;
  value.dtype = dtype_numbered(type);
  if (rank == 0 && !api.TensorTypeAndShape_HasShape(info)) return value;

  Shape sizes(rank);
  SmallVector<const char*, 5> symbols(rank, "");
  FAKENPU_TRY(ort_check(api, api.GetDimensions(info, sizes.data(), rank)));
  FAKENPU_TRY(ort_check(api, api.GetSymbolicDimensions(info, symbols.data(), rank)));
  value.dims.emplace().reserve(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    value.dims->push_back(sizes[axis] >= 0 ? DeclaredDim{.size = sizes[axis]} : DeclaredDim{.symbol = symbols[axis]});
  }
  return value;
}

Result<OrtAllocator*> host_allocator(const OrtApi& api) {
  OrtAllocator* allocator = nullptr;
  FAKENPU_TRY(ort_check(api, api.GetAllocatorWithDefaultOptions(&allocator)));
  return allocator;
}

Result<OrtHandle<OrtValue>> to_ort_strings(const OrtApi& api, const Tensor& tensor) {
  FAKENPU_LET(allocator, host_allocator(api));
  FAKENPU_LET(value, ort_create(api, api.ReleaseValue, api.CreateTensorAsOrtValue, allocator, tensor.shape().data(),
                                tensor.rank(), ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING));
  for (std::size_t i = 0; const std::string& text : tensor.strings()) {
    char* buffer = nullptr;
    FAKENPU_TRY(ort_check(api, api.GetResizedStringTensorElementBuffer(value.get(), i++, text.size(), &buffer)));
    std::ranges::copy(text, buffer);
  }
  return std::move(value);
}

Result<OrtHandle<OrtValue>> to_ort_container(const OrtApi& api, const Tensor& container) {
  if (container.items().empty())
    return fail(Status::unsupported, "ONNX Runtime's C API cannot make an empty {}", name_of(container.dtype()));
  if (container.dtype() == DType::optional) return to_ort_value(api, container.items()[0]);
  std::vector<OrtHandle<OrtValue>> owned;
  std::vector<const OrtValue*> items;
  for (const Tensor& item : container.items()) {
    FAKENPU_LET(value, to_ort_value(api, item));
    items.push_back(owned.emplace_back(std::move(value)).get());
  }
  return ort_create(api, api.ReleaseValue, api.CreateValue, items.data(), items.size(),
                    container.dtype() == DType::map ? ONNX_TYPE_MAP : ONNX_TYPE_SEQUENCE);
}

Result<Tensor> from_ort_strings(const OrtApi& api, const OrtValue* value, const Shape& shape) {
  std::vector<std::string> strings(Tensor(DType::string, shape, nullptr).size());
  for (std::size_t i = 0; i < strings.size(); ++i) {
    std::size_t length = 0;
    FAKENPU_TRY(ort_check(api, api.GetStringTensorElementLength(value, i, &length)));
    strings[i].resize(length);
    FAKENPU_TRY(ort_check(api, api.GetStringTensorElement(value, length, i, strings[i].data())));
  }
  return Tensor::of_strings(shape, std::move(strings));
}

Result<Tensor> from_ort_container(const OrtApi& api, const OrtValue* value, DType container, std::size_t bytes_max) {
  FAKENPU_LET(allocator, host_allocator(api));
  std::size_t count = 0;
  FAKENPU_TRY(ort_check(api, api.GetValueCount(value, &count)));
  std::vector<Tensor> items;
  for (std::size_t i = 0; i < count; ++i) {
    FAKENPU_LET(theirs, ort_create(api, api.ReleaseValue, api.GetValue, value, static_cast<int>(i), allocator));
    FAKENPU_LET(item, from_ort_value(api, theirs.get(), bytes_max));
    items.push_back(std::move(item));
  }
  return Tensor::of_items(container, std::move(items));
}

}  // namespace

Result<> ort_check(const OrtApi& api, OrtStatus* status, Status on_failure) {
  if (status == nullptr) return {};
  const OrtHandle<OrtStatus> owned(status, {api.ReleaseStatus});
  std::string message = api.GetErrorMessage(status);
  message.erase(message.find_last_not_of(" \n") + 1);
  return std::unexpected(Error{on_failure, std::move(message)});
}

Result<OrtHandle<OrtEnv>> make_ort_env(const OrtApi& api) {
  return ort_create(api, api.ReleaseEnv, api.CreateEnv, ORT_LOGGING_LEVEL_FATAL, "fakenpu");
}

Result<OrtHandle<OrtSessionOptions>> make_plain_session_options(const OrtApi& api) {
  FAKENPU_LET(options, ort_create(api, api.ReleaseSessionOptions, api.CreateSessionOptions));
  FAKENPU_TRY(ort_check(api, api.SetIntraOpNumThreads(options.get(), 1)));
  FAKENPU_TRY(ort_check(api, api.SetInterOpNumThreads(options.get(), 1)));
  FAKENPU_TRY(ort_check(api, api.SetSessionGraphOptimizationLevel(options.get(), ORT_DISABLE_ALL)));
  FAKENPU_TRY(ort_check(api, api.DisableCpuMemArena(options.get())));
  FAKENPU_TRY(ort_check(api, api.DisableMemPattern(options.get())));
  FAKENPU_TRY(ort_check(api, api.SetSessionLogSeverityLevel(options.get(), ORT_LOGGING_LEVEL_FATAL)));
  return std::move(options);
}

Result<OrtHandle<OrtValue>> to_ort_value(const OrtApi& api, const Tensor& tensor) {
  if (tensor.dtype() == DType::string) return to_ort_strings(api, tensor);
  if (is_container(tensor.dtype())) return to_ort_container(api, tensor);
  FAKENPU_LET(host,
              ort_create(api, api.ReleaseMemoryInfo, api.CreateCpuMemoryInfo, OrtDeviceAllocator, OrtMemTypeDefault));
  // The API takes no const, but a session only reads its inputs.
  void* elements = const_cast<std::byte*>(tensor.bytes().data());
  return ort_create(api, api.ReleaseValue, api.CreateTensorWithDataAsOrtValue, host.get(), elements,
                    tensor.bytes().size(), tensor.shape().data(), tensor.rank(),
                    static_cast<ONNXTensorElementDataType>(tensor.dtype()));
}

Result<Tensor> from_ort_value(const OrtApi& api, const OrtValue* value, std::size_t bytes_max) {
  if (value == nullptr) return fail(Status::unsupported, "ONNX Runtime gave no value");
  int has_value = 0;
  FAKENPU_TRY(ort_check(api, api.HasValue(value, &has_value)));
  if (has_value == 0) return Tensor::of_items(DType::optional, {});
  ONNXType kind{};
  FAKENPU_TRY(ort_check(api, api.GetValueType(value, &kind)));
  if (kind == ONNX_TYPE_SEQUENCE || kind == ONNX_TYPE_MAP)
    return from_ort_container(api, value, kind == ONNX_TYPE_MAP ? DType::map : DType::sequence, bytes_max);
  if (kind != ONNX_TYPE_TENSOR) return fail(Status::unsupported, "ONNX Runtime gave a sparse or opaque value");
  FAKENPU_LET(info, ort_create(api, api.ReleaseTensorTypeAndShapeInfo, api.GetTensorTypeAndShape, value));
  ONNXTensorElementDataType type{};
  std::size_t rank = 0;
  FAKENPU_TRY(ort_check(api, api.GetTensorElementType(info.get(), &type)));
  FAKENPU_TRY(ort_check(api, api.GetDimensionsCount(info.get(), &rank)));
  const DType dtype = dtype_numbered(type);
  if (dtype == DType::undefined) return fail(Status::unsupported, "ONNX Runtime gave a tensor of an unknown type");
  Shape shape(rank);
  FAKENPU_TRY(ort_check(api, api.GetDimensions(info.get(), shape.data(), rank)));

  FAKENPU_LET(tensor, Tensor::allocate(dtype, shape, bytes_max));
  if (dtype == DType::string) return from_ort_strings(api, value, shape);
  const std::span<std::byte> bytes = tensor.writable_bytes();
  if (bytes.empty()) return tensor;
  const void* elements = nullptr;
  FAKENPU_TRY(ort_check(api, api.GetTensorData(value, &elements)));
  std::memcpy(bytes.data(), elements, bytes.size());
  // Kernels leave anything in the spare bits of a packed type.
  if (const std::size_t used = tensor.size() * bits_of(tensor.dtype()) % 8; used != 0) {
    bytes.back() &= static_cast<std::byte>((1 << used) - 1);
  }
  return tensor;
}

Result<Value> from_ort_type(const OrtApi& api, const OrtTypeInfo* type) {
  const OrtTensorTypeAndShapeInfo* info = nullptr;
  FAKENPU_TRY(ort_check(api, api.CastTypeInfoToTensorInfo(type, &info)));
  return info != nullptr ? from_tensor_type(api, info) : Value();
}

}  // namespace fakenpu
