// The ONNX Runtime that REAL_ORT_LIBRARY names, calling itself 1.24.0. If it is later, it lacks faults listed for that.
#include <dlfcn.h>
#include <onnxruntime_c_api.h>

#include <cstdlib>

[[gnu::visibility("default")]] const OrtApiBase* OrtGetApiBase() noexcept {
  static const auto real = reinterpret_cast<decltype(&OrtGetApiBase)>(
      dlsym(dlopen(std::getenv("REAL_ORT_LIBRARY"), RTLD_NOW), "OrtGetApiBase"));
  static const OrtApiBase base{real()->GetApi, []() noexcept { return "1.24.0"; }};
  return &base;
}
