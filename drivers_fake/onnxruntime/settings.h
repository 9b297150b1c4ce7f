#pragma once

#include <string>
#include <string_view>

#include "drivers_fake/onnxruntime/host.h"
#include "drivers_fake/profile/profile.h"
#include "sim/partition/heuristics/heuristic.h"
#include "sim/passes/bounds.h"

namespace fakenpu {

// One provider's options in one session.
struct Settings {
  Profile profile;
  Bounds bounds;
  Heuristic heuristic;
  std::string trace_path;   // empty for no trace
  std::string fault_scope;  // sessions with the same one share what outlasts a session
  bool host_cpu = true;     // false with session.disable_cpu_ep_fallback
};

Result<Settings> read_settings(const Host& host, const OrtSessionOptions* options, std::string_view provider);

}  // namespace fakenpu
