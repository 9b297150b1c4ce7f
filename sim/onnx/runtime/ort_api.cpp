#include "sim/onnx/runtime/ort_api.h"

#include <cstring>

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
  if (static_cast<std::size_t>(type) < enum_names(DType{}).size()) value.dtype = static_cast<DType>(type);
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
  FAKENPU_LET(host,
              ort_create(api, api.ReleaseMemoryInfo, api.CreateCpuMemoryInfo, OrtDeviceAllocator, OrtMemTypeDefault));
  // The API takes no const, but a session only reads its inputs.
  void* elements = const_cast<std::byte*>(tensor.bytes().data());
  return ort_create(api, api.ReleaseValue, api.CreateTensorWithDataAsOrtValue, host.get(), elements,
                    tensor.bytes().size(), tensor.shape().data(), tensor.rank(),
                    static_cast<ONNXTensorElementDataType>(tensor.dtype()));
}

Result<Tensor> from_ort_value(const OrtApi& api, const OrtValue* value, std::size_t bytes_max) {
  int is_tensor = 0;
  if (value != nullptr) FAKENPU_TRY(ort_check(api, api.IsTensor(value, &is_tensor)));
  if (is_tensor == 0) return fail(Status::unsupported, "ONNX Runtime gave no tensor");
  FAKENPU_LET(info, ort_create(api, api.ReleaseTensorTypeAndShapeInfo, api.GetTensorTypeAndShape, value));
  ONNXTensorElementDataType type{};
  std::size_t rank = 0;
  FAKENPU_TRY(ort_check(api, api.GetTensorElementType(info.get(), &type)));
  FAKENPU_TRY(ort_check(api, api.GetDimensionsCount(info.get(), &rank)));
  if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING || static_cast<std::size_t>(type) >= enum_names(DType{}).size()) {
    return fail(Status::unsupported, "ONNX Runtime gave a tensor that does not hold numbers");
  }
  Shape shape(rank);
  FAKENPU_TRY(ort_check(api, api.GetDimensions(info.get(), shape.data(), rank)));

  FAKENPU_LET(tensor, Tensor::allocate(static_cast<DType>(type), shape, bytes_max));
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
