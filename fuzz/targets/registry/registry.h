#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/known_faults/list.h"
#include "fuzz/targets/command/launch.h"
#include "fuzz/targets/options.h"

namespace fakenpu {

// All that general code knows of a kind of target. docs/targets.md says how to add one.
struct TargetEntry {
  TargetKind kind;
  // Without loading the runtime. A target that has been made may know better, as with a user's provider.
  Traits (*traits)();
  Result<std::unique_ptr<Target>> (*make)(const TargetOptions&, const Operators&);
  // The faults listed for the target of this name and version. May be null.
  std::vector<KnownFault> (*known_faults)(std::string_view name) = nullptr;
  // Writes files, named from `stem`, that show the finding without fakenpu. May be null.
  Result<> (*export_reproducer)(const Scenario&, const Finding&, const TargetOptions&,
                                const std::string& stem) = nullptr;
  // The adapter in the Python package that is this target, if it is one.
  std::optional<BundledAdapter> adapter;
};

const TargetEntry& target_entry(TargetKind kind);

// Finds or installs what the target needs. That may take minutes, so call it before a worker does `make_target`.
Result<> set_up_target(TargetKind kind, const TargetOptions& options, Install install);

// It may load a library, crash or hang, so call it in a worker. `operators` must outlive the target.
Result<std::unique_ptr<Target>> make_target(TargetKind kind, const TargetOptions& options, const Operators& operators);

}  // namespace fakenpu
