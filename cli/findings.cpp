#include "cli/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "fuzz/campaign/limits.h"
#include "fuzz/targets/registry/registry.h"
#include "scenarios/format/file.h"
#include "scenarios/outputs/outputs.h"
#include "sim/onnx/write/writer.h"
#include "support/text/escape.h"

namespace fakenpu {
namespace {

std::string file_stem(const Scenario& scenario, const Finding& finding) {
  std::string name = finding.property;  // a user's target may have made it up
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  const std::string identity = scenario.description + scenario.heuristic + finding.rule + to_onnx_bytes(scenario.model);
  return fmt::format("{}-{:08x}", name, static_cast<std::uint32_t>(std::hash<std::string>()(identity)));
}

std::string model_preview(const Model& model) {
  constexpr std::size_t nodes_max = 40;
  constexpr std::size_t size_max = 4000;
  if (model.nodes.size() > nodes_max) return {};
  const Result<std::string> text = to_onnx_text(model);
  return text && text->size() <= size_max ? indented(*text, 2) : "";
}

}  // namespace

Result<SavedFiles> save_with_reproducer(Scenario scenario, const Finding& finding, const std::string& folder,
                                        const std::string& name, const TargetFlags& flags, const Context& context) {
  scenario.provider = flags.provider_name();
  const auto export_reproducer = target_entry(scenario.target).export_reproducer;
  Result<> exported;
  const auto write = [&](const std::string& stem) {
    if (export_reproducer != nullptr) exported = export_reproducer(scenario, finding, flags.options(), stem);
    return save_scenario(scenario, stem + ".yaml");
  };
  FAKENPU_LET(stem, save_result(folder, name, write));
  std::string lines = fmt::format("replay: {} replay {}{}\n", shell_word(context.program), shell_path(stem + ".yaml"),
                                  flags.replay_flags());
  if (!exported) print_warning("no script reproduces the finding: " + exported.error().message);
  if (export_reproducer != nullptr && exported) lines += fmt::format("for a bug report: {0}.onnx and {0}.py\n", stem);
  return SavedFiles{stem, lines};
}

SavedFinding save_finding(const Scenario& scenario, const Finding& finding, const std::string& folder,
                          const TargetFlags& flags, const Context& context) {
  const auto saved = save_with_reproducer(scenario, finding, folder, file_stem(scenario, finding), flags, context);
  if (!saved) {
    print_warning(saved.error().message);
    Scenario printed = scenario;
    printed.provider = flags.provider_name();
    const Result<std::string> yaml = to_yaml(printed);
    if (!yaml) return {.text = fmt::format("It could be neither saved nor printed: {}\n", yaml.error().message)};
    return {.text = "It could not be saved. This is its scenario file:\n---\n" + *yaml + "...\n"};
  }
  std::string text = model_preview(scenario.model);
  if (!scenario.partitioner.empty()) text += "partitioner " + scenario.partitioner + "\n";
  if (scenario.finding) {
    for (const std::string& group : scenario.finding->grouping) text += "group " + group + "\n";
  }
  if (scenario.heuristic == external_heuristic_name && finding.property == hang_property) {
    text += "Does the heuristic's program flush its output after each answer?\n";
  }
  if (scenario.target == TargetKind::command && finding.property == hang_property)
    text += "Does the adapter flush its output after each reply?\n";
  return {saved->stem + ".yaml", text + saved->how_to_use};
}

Json to_json(const Finding& finding) {
  Json json = Json::object({{"property", finding.property}, {"message", finding.message}, {"rule", finding.rule}});
  if (!finding.known_fault.empty()) json.set("known_fault", finding.known_fault);
  return json;
}

}  // namespace fakenpu
