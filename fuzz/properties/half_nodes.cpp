#include "fuzz/properties/half_nodes.h"

#include <algorithm>
#include <set>

#include "fuzz/properties/quantised_groups.h"
#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

bool is_half_device(const Scenario& scenario, DeviceId device) {
  return device.index() < scenario.devices.size() && scenario.devices[device.index()].precision == DType::float16;
}

bool has_half_device(const Scenario& scenario) {
  return std::ranges::contains(scenario.devices, DType::float16, &Profile::precision);
}

// The node and, for an If or Loop, those inside that the runtime has not folded. Nodes that it added are left out.
std::vector<NodeId> with_nested(const Evidence& evidence, NodeId node) {
  if (!evidence.log->is_original(node)) return {};
  const Model& model = evidence.planning != nullptr ? evidence.planning->program.model : evidence.scenario.model;
  std::vector<NodeId> nodes{node};
  for (const GraphId body : bodies(model.nodes[node])) nodes.append_range(nested_nodes(model, body));
  std::erase_if(nodes, [&](NodeId id) { return !evidence.log->is_original(id) || model.nodes[id].is("Constant"); });
  return nodes;
}

// The device that gave each execution of each step its result, or its final failure.
IdVector<StepId, std::vector<DeviceId>> executors(const Evidence& evidence, std::size_t run) {
  const LogIndex& log = *evidence.log;
  const bool run_failed = evidence.observation.runs[run].error.has_value();
  IdVector<StepId, std::vector<DeviceId>> devices(log.steps.size());
  IdVector<StepId, DeviceId> last_failed_on(log.steps.size());
  for (const LogEntry& call : log.of_run(run)) {
    const StepId step = log.step_of(call);
    if (!step || call.kind != EntryKind::execute) continue;
    if (call.succeeded()) devices[step].push_back(call.device);
    last_failed_on[step] = call.succeeded() ? DeviceId() : call.device;
  }
  for (const StepId step : log.steps.ids()) {
    // A run that got past a failed call has moved the step to a host that keeps no log.
    if (last_failed_on[step]) devices[step].push_back(run_failed ? last_failed_on[step] : log.host);
    if (devices[step].empty() && run_failed) devices[step].push_back(log.steps[step].compiled_on);
  }
  return devices;
}

// The nodes that the device computes in integers. A hosted fake does not say which groups it fuses, so there the
// conditions under `fuses` are taken to hold; `same-results` allows for the guess.
std::set<NodeId> nodes_in_integers(const Evidence& evidence, DeviceId device) {
  std::set<NodeId> nodes;
  if (const Planning* planning = evidence.planning) {
    const std::vector<bool>& unfused = planning->claims.answers[device].unfused;
    for (std::size_t i = 0; i < unfused.size(); ++i) {
      if (!unfused[i]) nodes.insert_range(planning->program.quantised_groups[i]);
    }
    return nodes;
  }
  const Model& model = evidence.scenario.model;
  const auto& fuses = evidence.scenario.devices[device.index()].fuses;
  const IdVector<ValueId, NodeId> source = producers(model);
  for (const Graph& graph : model.graphs) {
    for (const NodeId id : graph.nodes) {
      const GroupTail tail = group_round(model, graph, source, model.nodes[id]);
      if (!tail.is_group || (fuses && !std::ranges::contains(*fuses, qualified_op(model.nodes[id]), &OpRule::op)))
        continue;
      nodes.insert(id);
      if (tail.activation != nullptr) nodes.insert(source[tail.activation->outputs[0]]);
    }
  }
  return nodes;
}

}  // namespace

HalfNodes half_nodes(const Evidence& evidence, std::size_t run) {
  const Scenario& scenario = evidence.scenario;
  if (!evidence.log || !has_half_device(scenario)) return {};
  const LogIndex& log = *evidence.log;
  IdVector<DeviceId, std::set<NodeId>> in_integers(scenario.devices.size());
  for (const DeviceId device : in_integers.ids()) {
    if (is_half_device(scenario, device)) in_integers[device] = nodes_in_integers(evidence, device);
  }

  HalfNodes half;
  const auto is_half = [&](DeviceId device) { return is_half_device(scenario, device); };
  const IdVector<StepId, std::vector<DeviceId>> devices = executors(evidence, run);
  for (const StepId step : log.steps.ids()) {
    if (std::ranges::none_of(devices[step], is_half)) continue;
    half.resize(scenario.model.nodes.size());
    for (const NodeId outer : log.steps[step].nodes) {
      for (const NodeId node : with_nested(evidence, outer)) {
        half[node].counted = outer;
        for (const DeviceId device : devices[step])
          half[node].turns.push_back(is_half(device) && !in_integers[device].contains(node));
      }
    }
  }
  return half;
}

bool has_untraced_half(const Evidence& evidence) {
  if (!has_half_device(evidence.scenario)) return false;
  if (!evidence.log) return evidence.traits.fake_devices != Support::no;
  const LogIndex& log = *evidence.log;
  const auto is_untraced = [&](NodeId node) {
    return evidence.is_rewritten() || (!log.is_original(node) && !log.op_of(node).ends_with("DequantizeLinear"));
  };
  return std::ranges::any_of(log.entries, [&](const LogEntry& call) {
    return call.kind == EntryKind::compile && is_half_device(evidence.scenario, call.device) &&
           std::ranges::any_of(call.nodes, is_untraced);
  });
}

std::vector<NodeId> nodes_on_half_devices(const Evidence& evidence) {
  std::vector<NodeId> nodes;
  if (!evidence.log) return nodes;
  for (const LogEntry& call : evidence.log->entries) {
    if (call.kind != EntryKind::compile || !is_half_device(evidence.scenario, call.device)) continue;
    for (const NodeId node : call.nodes) nodes.append_range(with_nested(evidence, node));
  }
  return nodes;
}

}  // namespace fakenpu
