#pragma once

#include <string>
#include <string_view>

#include "drivers_fake/hosted/injected_faults.h"
#include "drivers_fake/onnxruntime/host.h"
#include "drivers_fake/profile/profile.h"
#include "sim/partition/heuristics/heuristic.h"
#include "sim/passes/bounds.h"

namespace fakenpu {

// What the session's options say about compiled models.
struct ContextSettings {
  bool saves = false;      // ep.context_enable
  bool embeds = false;     // ep.context_embed_mode
  std::string model_path;  // ep.context_file_path; may be empty
};

// One provider's options in one session.
struct Settings {
  Profile profile;
  Bounds bounds;
  Heuristic heuristic;
  std::string trace_path;   // empty for no trace
  std::string fault_scope;  // sessions with the same one share what outlasts a session
  bool host_cpu = true;     // false with session.disable_cpu_ep_fallback
  ContextSettings context;
  std::string graph_file;  // see hosted/graph_file.h; empty for none
  InjectedFaults injected;
};

Result<Settings> read_settings(const Host& host, const OrtSessionOptions* options, std::string_view provider);

}  // namespace fakenpu
