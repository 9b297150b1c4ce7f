#include "fuzz/targets/command/step_rules.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "sim/base/id_table.h"
#include "sim/graph/walk.h"
#include "sim/partition/step_rules.h"

namespace fakenpu {
namespace {

// Only with what the rules read. A value may be listed several times.
IdVector<StepId, Step> with_boundaries(std::span<const PlacedStep> placed, const Model& model,
                                       const AdapterRequest& request) {
  std::multimap<std::string_view, NodeId> labelled;
  for (const NodeId node : nested_nodes(model)) labelled.emplace(label(model, node), node);
  IdVector<StepId, Step> steps;
  IdTable<NodeId, StepId> step_of(model.nodes.size());
  for (const PlacedStep& one : placed) {
    const auto device = request.devices.find(one.device);
    if (device == request.devices.end()) continue;
    const StepId step = steps.add({.device = device->second});
    for (const std::string& name : one.nodes) {
      const auto node = labelled.lower_bound(name);
      if (node == labelled.end() || node->first != name) continue;
      steps[step].nodes.push_back(node->second);
      step_of[node->second] = step;
      labelled.erase(node);
    }
  }

  const IdVector<ValueId, NodeId> producer = producers(model);
  const auto connect = [&](ValueId value, StepId reader) {
    const StepId writer = producer[value] ? step_of[producer[value]] : StepId();
    if (writer == reader) return;
    if (writer) steps[writer].outputs.push_back(value);
    if (reader && !request.program.facts[value].constant) steps[reader].inputs.push_back(value);
  };
  for (const NodeId node : nested_nodes(model))
    for_each_read(model.nodes[node], [&](ValueId value) { connect(value, step_of[node]); });
  for (const ValueId output : model.main().outputs) connect(output, {});
  return steps;
}

}  // namespace

std::optional<std::string> device_against_its_rules(std::span<const PlacedStep> steps, const Scenario& scenario,
                                                    const AdapterRequest& request) {
  for (const auto& [name, id] : request.devices) {
    DeviceInfo device = scenario.devices[id.index()];
    if (!device.has_step_rules()) continue;
    const auto count = std::ranges::count(steps, name, &PlacedStep::device);
    if (steps.empty() || (device.max_partitions && count > *device.max_partitions)) return name;
    device.max_partitions.reset();
    for (const Step& step : with_boundaries(steps, scenario.model, request)) {
      if (step.device == id && !may_take_over(device, request.program, step)) return name;
    }
  }
  return std::nullopt;
}

}  // namespace fakenpu
