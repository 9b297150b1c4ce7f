#pragma once

#include <optional>
#include <string>

#include "cli/flags.h"
#include "support/text/words.h"

namespace fakenpu {

// A shrunk finding as the user gets it.
struct SavedFinding {
  std::optional<std::string> path;  // absent if the file could not be written
  std::string text;                 // the model and the command that replays it or, without a file, the whole scenario
};

// Writes FOLDER/PROPERTY-HASH.yaml, and its reproducer.
// The hash is of the scenario, so campaigns and shards can share a folder.
SavedFinding save_finding(const Scenario& scenario, const Finding& finding, const std::string& folder,
                          const TargetFlags& flags, const Context& context);

// If the target has reproducers, writes STEM.onnx and STEM.py. Returns the line that says so.
std::string save_reproducer(const Scenario& scenario, const Finding& finding, const std::string& stem,
                            const TargetFlags& flags);

// `property`, `message`, `rule` and, if it is one, `known_fault`.
Json to_json(const Finding& finding);

}  // namespace fakenpu
