#include "fuzz/properties/planner_problem.h"

#include <algorithm>
#include <vector>

#include "sim/base/id_table.h"
#include "sim/graph/walk.h"
#include "sim/graph/work.h"

namespace fakenpu::planner {

Problem problem_of(const Evidence& evidence, GraphId graph) {
  const LogIndex& log = *evidence.log;
  const Program& program = evidence.planning->program;
  const Model& model = program.model;
  Problem problem{.has_host_cpu = true, .control = static_cast<int>(log.host.index())};
  std::vector<DeviceId> ranking;
  for (const DeviceId device : log.devices()) {
    if (device == log.host) problem.devices.push_back({.cost = {.compute = 0}});
    problem.devices.push_back({.cost = log.device(device).cost});
    if (is_usable(evidence.scenario, device)) ranking.push_back(device);
  }
  std::ranges::stable_sort(ranking, {}, [&](DeviceId device) { return log.device(device).cost.compute; });

  IdTable<ValueId, int> positions(model.values.size(), -1);
  const auto position = [&](ValueId value) {
    if (positions[value] < 0) {
      positions[value] = static_cast<int>(problem.values.size());
      problem.values.push_back({.bytes = nominal_bytes(program.facts[value]),
                                .is_output = std::ranges::contains(model.graphs[graph].outputs, value)});
    }
    return positions[value];
  };
  for (const NodeId id : model.graphs[graph].nodes) {
    Problem::Node node{.operations = work_of(model, program.facts, id)};
    for_each_read(model.nodes[id], [&](ValueId value) {
      if (program.facts[value].constant || std::ranges::contains(node.inputs, position(value))) return;
      node.inputs.push_back(position(value));
      const int producer = problem.values[node.inputs.back()].producer;
      if (producer >= 0 && !std::ranges::contains(node.preds, producer)) node.preds.push_back(producer);
    });
    for (const ValueId value : model.nodes[id].outputs) {
      if (!value) continue;
      node.outputs.push_back(position(value));
      problem.values[node.outputs.back()].producer = static_cast<int>(problem.nodes.size());
    }
    const bool is_steered = std::ranges::contains(evidence.planning->plan.stages[graph], id, &Stage::steered);
    if (is_steered) node.devices.push_back(problem.control);
    for (const DeviceId device : ranking) {
      if (!is_steered && log.claimed(device, {&id, 1}))
        node.devices.push_back(static_cast<int>(device.index()) + (device == log.host ? 1 : 0));
    }
    problem.nodes.push_back(std::move(node));
  }
  return problem;
}

}  // namespace fakenpu::planner
