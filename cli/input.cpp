#include "cli/input.h"

#include <strings.h>

#include "scenarios/format/file.h"
#include "scenarios/format/seeded.h"
#include "sim/onnx/read/reader.h"

namespace fakenpu {

bool is_scenario_path(std::string_view path) {
  const std::string extension(path.substr(std::min(path.rfind('.'), path.size())));
  return strcasecmp(extension.c_str(), ".yaml") == 0 || strcasecmp(extension.c_str(), ".yml") == 0;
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
