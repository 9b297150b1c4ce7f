#pragma once

#include <string>
#include <vector>

#include "cli/flags.h"
#include "scenarios/format/file.h"
#include "sim/base/result.h"

namespace fakenpu {

// The path itself or, of a folder, the scenario files in and below it, sorted. A folder with none is an error.
Result<std::vector<std::string>> scenario_files(const std::string& path);

// Warns of each name in a device's `nodes` that the model lacks, since one profile may serve many models. An error if
// that leaves a device with no node at all.
Result<> check_named_nodes(const Scenario& scenario, const std::string& path);

// A scenario file, or a model as a scenario with no devices and one run on seeded inputs (no run if such inputs
// cannot be made); then the flags are applied.
Result<Scenario> load_model_or_scenario(const std::string& path, const DeviceFlags& flags);

}  // namespace fakenpu
