#pragma once

#include <onnxruntime_c_api.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/result.h"
#include "sim/graph/model.h"

// ONNX Runtime's C API in this project's terms. Nothing here starts a thread.
namespace fakenpu {

template <class T>
struct OrtRelease {
  void (*release)(T*) = nullptr;
  void operator()(T* object) const { release(object); }
};

template <class T>
using OrtHandle = std::unique_ptr<T, OrtRelease<T>>;

// Releases `status`. A failure becomes an error with ONNX Runtime's own message and the status `on_failure`.
Result<> ort_check(const OrtApi& api, OrtStatus* status, Status on_failure = Status::unsupported);

// Calls a function whose last parameter receives a new object:
//   FAKENPU_LET(options, ort_create(api, api.ReleaseSessionOptions, api.CreateSessionOptions));
template <class T, class Create, class... Arguments>
Result<OrtHandle<T>> ort_create(const OrtApi& api, void (*release)(T*), Create create, Arguments... arguments) {
  T* made = nullptr;
  if (auto checked = ort_check(api, create(arguments..., &made)); !checked) return std::unexpected(checked.error());
  return OrtHandle<T>(made, {release});
}

// A share of the process's one environment, which is silent if this call is the first to ask for it.
Result<OrtHandle<OrtEnv>> make_ort_env(const OrtApi& api);

// One thread, no optimisation, no arena and no logs.
Result<OrtHandle<OrtSessionOptions>> make_plain_session_options(const OrtApi& api);

// A view of the tensor's elements, which must outlive it. `unsupported` for an empty container.
Result<OrtHandle<OrtValue>> to_ort_value(const OrtApi& api, const Tensor& tensor);

// A copy of a value in host memory. An optional that holds something comes as that item.
Result<Tensor> from_ort_value(const OrtApi& api, const OrtValue* value, std::size_t bytes_max = limits::tensor_bytes);

// A nameless value with this element type and these dimensions. It declares nothing if the type is no tensor.
Result<Value> from_ort_type(const OrtApi& api, const OrtTypeInfo* type);

}  // namespace fakenpu
