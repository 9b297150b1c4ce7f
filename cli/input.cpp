#include "cli/input.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "scenarios/format/file.h"
#include "scenarios/format/seeded.h"
#include "sim/base/text.h"
#include "sim/graph/walk.h"
#include "sim/onnx/read/reader.h"

namespace fakenpu {

Result<std::vector<std::string>> scenario_files(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return std::vector{path};
  std::vector<std::string> files;
  std::vector<std::filesystem::path> above{std::filesystem::canonical(path, error)};
  constexpr auto follow_links = std::filesystem::directory_options::follow_directory_symlink;
  for (std::filesystem::recursive_directory_iterator entry(path, follow_links, error), end; entry != end;
       entry.increment(error)) {
    // Hidden entries are other tools' files, as in .github, or the locks and copies of editors.
    if (entry->path().filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (std::error_code gone; entry->is_directory(gone)) {
      above.resize(entry.depth() + 1);
      std::filesystem::path folder = std::filesystem::canonical(entry->path(), gone);
      if (std::ranges::contains(above, folder)) entry.disable_recursion_pending();  // a link that leads in a circle
      above.push_back(std::move(folder));
    } else if (is_scenario_path(entry->path().native())) {
      // Reading a pipe could wait for ever. A broken link is kept, to be reported.
      if (std::error_code broken_link; entry->is_regular_file(broken_link) || broken_link)
        files.push_back(entry->path());
    }
  }
  if (error) return fail(Status::invalid_input, "{}: cannot read: {}", path, error.message());
  if (files.empty()) return fail(Status::invalid_input, "{}: no scenario files (.yaml or .yml) in this folder", path);
  std::ranges::sort(files);
  return files;
}

Result<> check_named_nodes(const Scenario& scenario, const std::string& path) {
  constexpr std::size_t warnings_max = 5;
  std::vector<std::string_view> labels;
  std::size_t warnings = 0;
  for (const Profile& device : scenario.devices) {
    if (!device.nodes || scenario.model_error) continue;
    if (labels.empty()) {
      for (const NodeId node : nested_nodes(scenario.model)) labels.push_back(label(scenario.model, node));
      std::ranges::sort(labels);
    }
    const auto is_known = [&](std::string_view name) { return std::ranges::binary_search(labels, name); };
    for (const std::string& name : *device.nodes) {
      if (is_known(name)) continue;
      const std::string message =
          fmt::format("{}: \"nodes\" of device \"{}\" lists \"{}\", which is no node of the model{}", path, device.name,
                      name, did_you_mean(name, labels));
      if (!scenario.finding && std::ranges::none_of(*device.nodes, is_known))
        return fail(Status::invalid_input, "{}", message);
      if (++warnings <= warnings_max) print_warning(message);
    }
  }
  return {};
}

Result<Scenario> load_model_or_scenario(const std::string& path, const DeviceFlags& flags) {
  if (is_scenario_path(path)) {
    FAKENPU_LET(scenario, load_scenario(path));
    FAKENPU_TRY(flags.apply(scenario));
    FAKENPU_TRY(check_named_nodes(scenario, path));
    return std::move(scenario);
  }
  Result<Model> model = load_model(path);
  if (!model) {
    // Bug trackers take attachments as .txt. Only a regular file can be read twice.
    if (std::error_code absent; std::filesystem::is_regular_file(path, absent) && load_scenario(path)) {
      return fail(Status::invalid_input, "{}: this is a scenario, so its name must end in .yaml or .yml", path);
    }
    return std::unexpected(model.error());
  }
  Scenario scenario{.model = std::move(*model)};
  FAKENPU_TRY(flags.apply(scenario));
  FAKENPU_TRY(check_named_nodes(scenario, path));
  if (Result<Run> run = seeded_run(scenario.model, scenario.options.bounds)) scenario.runs.push_back(std::move(*run));
  return scenario;
}

}  // namespace fakenpu
