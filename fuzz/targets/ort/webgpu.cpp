#include "fuzz/targets/ort/webgpu.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "fuzz/targets/ort/webgpu_triggers.h"

namespace fakenpu {

std::vector<KnownFault> webgpu_faults(std::string_view version) {
  static constexpr auto files = std::to_array<EmbeddedFile>({
#include "webgpu_faults.inc"
  });
  const std::vector triggers(std::from_range, webgpu_triggers() | std::views::transform(&KernelTrigger::trigger));
  return read_known_faults(files, triggers, version);
}

std::vector<std::string> nodes_with_webgpu_triggers(std::span<const std::string> names, const Scenario& scenario) {
  std::vector<std::string> nodes;
  for (const KernelTrigger& kernel : webgpu_triggers()) {
    if (std::ranges::contains(names, kernel.trigger.name)) nodes.append_range(nodes_where(kernel.holds, scenario));
  }
  return nodes;
}

void keep_off_webgpu(std::span<const std::string> nodes, std::span<const PlacedStep> parts, KeyValues& options) {
  constexpr std::string_view key = "forceCpuNodeNames";
  auto option = std::ranges::find(options, key, &KeyValues::value_type::first);
  if (option == options.end()) option = options.emplace(option, key, "");
  for (const std::string& node : nodes) option->second += '\n' + node;
  for (const PlacedStep& part : parts) {
    for (const std::string& name : part.nodes) {
      const std::size_t mark = name.find("/duplicated");
      if (mark != std::string::npos && std::ranges::contains(nodes, name.substr(0, mark)))
        option->second += '\n' + name;
    }
  }
}

}  // namespace fakenpu
