#include "fuzz/targets/ort/setup.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>

#include "sim/graph/walk.h"
#include "sim/onnx/write/writer.h"
#include "sim/partition/heuristics/builtin.h"

namespace fakenpu {

std::vector<const Profile*> devices_in_order(const Scenario& scenario) {
  std::vector<const Profile*> devices;
  for (const Profile& device : scenario.devices) {
    const CpuDevices barred_by = device.kind == DeviceKind::cpu ? CpuDevices::disabled : CpuDevices::only;
    if (scenario.options.cpu_devices != barred_by) devices.push_back(&device);
  }
  std::ranges::sort(devices, {}, [](const Profile* device) { return std::pair(device->cost.compute, device); });
  return devices;
}

std::string provider_name(std::size_t position) { return fmt::format("FakeNPU{}", position + 1); }

std::string short_provider_name(std::string_view name) {
  std::string brief(name.substr(0, name.rfind("ExecutionProvider")));
  for (char& letter : brief) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return brief;
}

KeyValues plugin_options(const Scenario& scenario) {
  KeyValues options;
  if (scenario.heuristic != default_heuristic) options.emplace_back("heuristic", scenario.heuristic);
  if (!scenario.options.bounds.empty()) options.emplace_back("bounds", scenario.options.bounds);
  return options;
}

bool needs_precise_integer_kernels(const Scenario& scenario) {
  return scenario.optimize && std::ranges::none_of(scenario.model.nodes, [](const Node& node) {
           return node.op.starts_with("QLinear") || node.op.contains("Integer") || node.op == "QGemm" ||
                  node.op == "DynamicQuantizeMatMul";
         });
}

std::string model_bytes(const Scenario& scenario) {
  Model named = scenario.model;
  for (const NodeId node : nested_nodes(named)) named.nodes[node].name = label(scenario.model, node);
  return to_onnx_bytes(named);
}

std::optional<std::string> absolute_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> resolved(::realpath(path.c_str(), nullptr), std::free);
  return resolved ? std::optional<std::string>(resolved.get()) : std::nullopt;
}

}  // namespace fakenpu
