#include "sim/onnx/runtime/ort_library.h"

#include <dlfcn.h>
#include <onnxruntime_c_api.h>
#include <unistd.h>

#include <cstdlib>

#include "sim/base/fail.h"

namespace fakenpu {
namespace {

std::string file_to_open(const std::string& path) {
  // The one of the build or, where that is gone, whichever the program's run path leads to.
  if (path.empty()) return access(FAKENPU_ORT_LIBRARY, R_OK) == 0 ? FAKENPU_ORT_LIBRARY : "libonnxruntime.so.1";
  // dlopen would not look for a bare name in the current folder.
  return !path.contains('/') && access(path.c_str(), R_OK) == 0 ? "./" + path : path;
}

bool is_too_old(const char* version) {
  char* rest = nullptr;
  return std::strtol(version, &rest, 10) == 1 && *rest == '.' && std::strtol(rest + 1, nullptr, 10) < ORT_API_VERSION;
}

}  // namespace

Result<OrtLibrary> load_ort_library(const std::string& path) {
  // Microsoft's builds upload usage data unless they find this when they load.
  [[maybe_unused]] static const int telemetry_off = setenv("ORT_DISABLE_TELEMETRY", "1", 1);

  const std::string file = file_to_open(path);
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return fail(Status::invalid_input, "cannot load ONNX Runtime: {}", dlerror());
  const auto get_base = reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(library, "OrtGetApiBase"));
  if (get_base == nullptr) return fail(Status::invalid_input, "{}: not ONNX Runtime: it has no OrtGetApiBase", file);

  const char* version = get_base()->GetVersionString();
  const OrtApi* api = is_too_old(version) ? nullptr : get_base()->GetApi(ORT_API_VERSION);
  if (api == nullptr) {
    return fail(Status::invalid_input, "{}: ONNX Runtime {} is too old: 1.{} or later is needed", file, version,
                ORT_API_VERSION);
  }
  return OrtLibrary{api, version};
}

}  // namespace fakenpu
