#pragma once

#include <string>
#include <string_view>

#include "scenarios/format/scenario.h"
#include "sim/base/result.h"

namespace fakenpu {

inline constexpr int scenario_format_version = 1;

// True for .yaml and .yml, in either case.
bool is_scenario_path(std::string_view path);

// Errors give file, line and cause. Reading runs no command and loads no library.
Result<Scenario> load_scenario(const std::string& path);

// The text of a file. `path` names it in errors, and files that it mentions are relative to it.
Result<Scenario> parse_scenario(std::string_view text, const std::string& path = "scenario.yaml");

// One self-contained file that reads back exactly. Fails if the model has no text form.
Result<std::string> to_yaml(const Scenario& scenario);

// Writes atomically. A model or input that is too large for text, or has no text form, goes into a file beside it.
// With `model_file`, a path as seen from the scenario's folder, it refers to that file and stores no model.
Result<> save_scenario(const Scenario& scenario, const std::string& path, const std::string& model_file = {});

}  // namespace fakenpu
