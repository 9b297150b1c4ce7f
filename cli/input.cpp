#include "cli/input.h"

#include <strings.h>

#include <algorithm>
#include <filesystem>

#include "scenarios/format/file.h"
#include "scenarios/format/seeded.h"
#include "sim/onnx/read/reader.h"

namespace fakenpu {

bool is_scenario_path(std::string_view path) {
  const std::string extension(path.substr(std::min(path.rfind('.'), path.size())));
  return strcasecmp(extension.c_str(), ".yaml") == 0 || strcasecmp(extension.c_str(), ".yml") == 0;
}

Result<std::vector<std::string>> scenario_files(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return std::vector{path};
  std::vector<std::string> files;
  for (std::filesystem::recursive_directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
    // Hidden entries are other tools' files, as in .github, or the locks and copies of editors.
    if (entry->path().filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (std::error_code broken_link;
               is_scenario_path(entry->path().native()) && !entry->is_directory(broken_link)) {
      files.push_back(entry->path());
    }
  }
  if (error) return fail(Status::invalid_input, "{}: cannot read: {}", path, error.message());
  if (files.empty()) return fail(Status::invalid_input, "{}: no scenario files (.yaml or .yml) in this folder", path);
  std::ranges::sort(files);
  return files;
}

Result<Scenario> load_model_or_scenario(const std::string& path, const DeviceFlags& flags) {
  if (is_scenario_path(path)) {
    FAKENPU_LET(scenario, load_scenario(path));
    FAKENPU_TRY(flags.apply(scenario));
    return std::move(scenario);
  }
  FAKENPU_LET(model, load_model(path));
  Scenario scenario{.model = std::move(model)};
  FAKENPU_TRY(flags.apply(scenario));
  if (Result<Run> run = seeded_run(scenario.model, scenario.options.bounds)) scenario.runs.push_back(std::move(*run));
  return scenario;
}

}  // namespace fakenpu
