#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fuzz/targets/native.h"

namespace fakenpu {

// What a command line can say about the runtime under test. Each target reads the members that concern it.
struct TargetOptions {
  std::string library;           // the runtime's shared library; empty for the default one
  std::string provider_library;  // a user's plugin for it, which takes the place of every scenario's devices
  std::string builtin_provider;  // or the name of a provider that is built into the library
  std::vector<std::pair<std::string, std::string>> provider_options;
  std::optional<Tolerance> tolerance;
  std::vector<NamedHeuristic> heuristics;                // a user's own
  std::function<std::unique_ptr<Target>()> make_custom;  // a user's own target
  std::string command;                                   // a user's adapter
  std::string python;       // the interpreter for a bundled adapter; empty for the default one
  std::string partitioner;  // the only one of an adapter's that cases may draw
  bool optimize = false;    // an adapter must have an optimiser
};

}  // namespace fakenpu
