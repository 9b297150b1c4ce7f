#pragma once

#include <onnxruntime_c_api.h>

#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

#include "sim/base/result.h"
#include "sim/base/small_vector.h"
#include "sim/onnx/runtime/ort_api.h"

namespace fakenpu {

// Leaves the current callback with an error for ONNX Runtime.
struct CallbackFailure : std::runtime_error {
  CallbackFailure(OrtErrorCode error_code, const std::string& message) : runtime_error(message), code(error_code) {}
  OrtErrorCode code;
};

// "out_of_bounds: ...". A device's failure is ORT_EP_FAIL, after which Python's `run` tries again on the CPU.
CallbackFailure callback_failure(const Error& error, bool is_the_devices = false);

template <class T>
T or_throw(Result<T> result) {
  if (!result) throw callback_failure(result.error());
  return *std::move(result);
}

// The ONNX Runtime that loaded the plugin; a process can hold several. Inside a callback errors are exceptions,
// since nearly every line calls the C API, and `guard` turns them back into a status.
class Host {
 public:
  explicit Host(const OrtApi& host_api) : api(host_api), ep_api(*host_api.GetEpApi()) {}

  void check(OrtStatus* status) const;
  // Releases the status.
  bool succeeds(OrtStatus* status) const;

  // The result of a function whose last parameter receives it.
  template <class T, class Function, class... Arguments>
  T get(Function function, Arguments... arguments) const {
    T result{};
    check(function(arguments..., &result));
    return result;
  }

  // Likewise for a new object.
  template <class T, class Function, class... Arguments>
  OrtHandle<T> create(void (*release)(T*), Function function, Arguments... arguments) const {
    return {get<T*>(function, arguments...), {release}};
  }

  // The type and shape of a tensor in any memory, as a Tensor without storage.
  Tensor outline(const OrtValue* value) const;

  // The result of a pair of functions, one of which counts and the other lists.
  template <class Owner, class Item>
  SmallVector<const Item*, 8> list(const Owner* owner, OrtStatus* (*count)(const Owner*, size_t*) noexcept,
                                   OrtStatus* (*fill)(const Owner*, const Item**, size_t) noexcept) const {
    SmallVector<const Item*, 8> items(get<std::size_t>(count, owner));
    if (!items.empty()) check(fill(owner, items.data(), items.size()));
    return items;
  }

  template <class Body>
  OrtStatus* guard(Body&& body) const noexcept {
    try {
      body();
      return nullptr;
    } catch (...) {
      return status_of_exception();
    }
  }

  const OrtApi& api;
  const OrtEpApi& ep_api;

 private:
  OrtStatus* status_of_exception() const noexcept;
};

}  // namespace fakenpu
