#include "drivers_fake/onnxruntime/host.h"

#include "sim/base/enum_names.h"

namespace fakenpu {

CallbackFailure callback_failure(const Error& error, bool is_the_devices) {
  const bool is_the_callers = error.status == Status::invalid_input || error.status == Status::out_of_bounds;
  const OrtErrorCode code = is_the_devices ? ORT_EP_FAIL : is_the_callers ? ORT_INVALID_ARGUMENT : ORT_FAIL;
  return {code, std::string(name_of(error.status)) + ": " + error.message};
}

void Host::check(OrtStatus* status) const {
  if (status == nullptr) return;
  const CallbackFailure failure(api.GetErrorCode(status), api.GetErrorMessage(status));
  api.ReleaseStatus(status);
  throw failure;
}

bool Host::succeeds(OrtStatus* status) const {
  api.ReleaseStatus(status);
  return status == nullptr;
}

Tensor Host::outline(const OrtValue* value) const {
  const auto info = create(api.ReleaseTensorTypeAndShapeInfo, api.GetTensorTypeAndShape, value);
  Shape shape(get<std::size_t>(api.GetDimensionsCount, info.get()));
  check(api.GetDimensions(info.get(), shape.data(), shape.size()));
  return {static_cast<DType>(get<ONNXTensorElementDataType>(api.GetTensorElementType, info.get())), shape, nullptr};
}

OrtStatus* Host::status_of_exception() const noexcept {
  try {
    throw;
  } catch (const CallbackFailure& failure) {
    return api.CreateStatus(failure.code, failure.what());
  } catch (const std::exception& error) {
    return api.CreateStatus(ORT_RUNTIME_EXCEPTION, error.what());
  } catch (...) {
    return api.CreateStatus(ORT_RUNTIME_EXCEPTION, "an unknown exception in the fakenpu plugin");
  }
}

}  // namespace fakenpu
