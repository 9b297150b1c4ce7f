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

// Writes FOLDER/PROPERTY-HASH.yaml, and its reproducer. Campaigns and shards can share a folder.
SavedFinding save_finding(const Scenario& scenario, const Finding& finding, const std::string& folder,
                          const TargetFlags& flags, const Context& context);

struct SavedFiles {
  std::string stem;        // the scenario's path without ".yaml"
  std::string how_to_use;  // the lines that name the replay command and the reproducer
};

// Writes the scenario and, if its target has reproducers, the reproducer, under `name` or the next free one.
Result<SavedFiles> save_with_reproducer(Scenario scenario, const Finding& finding, const std::string& folder,
                                        const std::string& name, const TargetFlags& flags, const Context& context);

// `property`, `message`, `rule` and, if it is one, `known_fault`.
Json to_json(const Finding& finding);

}  // namespace fakenpu
