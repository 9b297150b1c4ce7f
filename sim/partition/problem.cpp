#include "sim/partition/problem.h"

#include <algorithm>

#include "sim/graph/walk.h"
#include "sim/graph/work.h"

namespace fakenpu {
namespace {

// Sorting keeps a node with a very long operand list from taking quadratic time.
void make_distinct(Problem::Positions& positions) {
  if (positions.size() < 2) return;
  std::ranges::sort(positions);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
}

}  // namespace

ProblemPoser::ProblemPoser(const Program& program, const Claims& claims, const Drivers& drivers)
    : program_(program),
      claims_(claims),
      drivers_(drivers),
      group_of_(program.model.nodes.size()),
      values_(program.model.values.size()) {
  for (const std::vector<NodeId>& group : claims.whole_groups) {
    for (const NodeId node : group) group_of_[node] = &group;
  }
}

bool ProblemPoser::is_steered(NodeId node) const {
  if (!program_.model.nodes[node].is_control_flow()) return false;
  const auto best = std::ranges::find_if(claims_.ranking, [&](DeviceId device) { return may_have(device, node); });
  return best == claims_.ranking.end() || *best == host_of(drivers_);
}

bool ProblemPoser::may_have(DeviceId device, NodeId node) const {
  if (claims_.refusal(device, node)) return false;
  if (!claims_.host_is_last_resort || device != host_of(drivers_)) return true;
  return std::ranges::all_of(claims_.ranking,
                             [&](DeviceId other) { return other == device || claims_.refusal(other, node); });
}

PosedProblem ProblemPoser::pose(GraphId graph) {
  const Graph& source = program_.model.graphs[graph];
  PosedProblem posed;
  add_devices(posed, graph);
  posed.members.reserve(source.nodes.size());
  posed.problem.nodes.reserve(source.nodes.size());
  posed.problem.values.reserve(source.nodes.size() + source.inputs.size());
  for (const NodeId id : source.nodes) {
    // A group stands where its operator does: after all that it reads, and before all that read it.
    const std::vector<NodeId>* group = group_of_[id];
    const auto is_past_inputs = [&](NodeId member) { return program_.model.nodes[member].op != "DequantizeLinear"; };
    if (group == nullptr || (is_past_inputs(id) && *std::ranges::find_if(*group, is_past_inputs) == id)) {
      add_node(posed, graph, id);
    }
  }
  for (const ValueId output : source.outputs) {
    if (values_[output].graph == graph) posed.problem.values[values_[output].position].is_output = true;
  }
  return posed;
}

void ProblemPoser::add_devices(PosedProblem& posed, GraphId graph) const {
  const std::vector<NodeId>& nodes = program_.model.graphs[graph].nodes;
  posed.devices.reserve(drivers_.size() + 1);
  posed.problem.devices.reserve(drivers_.size() + 1);
  for (const DeviceId device : drivers_.ids()) {
    if (device == host_of(drivers_) && std::ranges::any_of(nodes, [&](NodeId node) { return is_steered(node); })) {
      posed.problem.control = static_cast<int>(posed.devices.size());
      posed.devices.emplace_back();
      posed.problem.devices.push_back({"control", {.compute = 0}});
    }
    if (!claims_.answers[device].usable) continue;
    posed.devices.push_back(device);
    posed.problem.devices.push_back({drivers_[device]->info().name, drivers_[device]->info().cost});
  }
  posed.problem.has_host_cpu = claims_.answers[host_of(drivers_)].usable;
}

void ProblemPoser::add_node(PosedProblem& posed, GraphId graph, NodeId lead) {
  const Model& model = program_.model;
  Problem& problem = posed.problem;
  const int position = static_cast<int>(problem.nodes.size());
  Problem::Node& node = problem.nodes.emplace_back();
  node.op = model.nodes[lead].op;
  node.name = label(model, lead);

  const std::span<const NodeId> members =
      group_of_[lead] != nullptr ? std::span(*group_of_[lead]) : std::span<const NodeId>(&lead, 1);
  posed.members.emplace_back(members.begin(), members.end());
  for (const NodeId member : members) {
    for_each_read(model.nodes[member], [&](ValueId value) {
      if (program_.facts[value].constant) {
        node.weight_bytes += nominal_bytes(program_.facts[value]);
        return;
      }
      const int input = value_position(problem, graph, value);
      const int producer = problem.values[input].producer;
      if (producer != position) node.inputs.push_back(input);
      if (producer != position && producer >= 0) node.preds.push_back(producer);
    });
    for (const ValueId value : model.nodes[member].outputs) {
      if (!value) continue;
      node.outputs.push_back(value_position(problem, graph, value));
      problem.values[node.outputs.back()].producer = position;
      node.elements += nominal_elements(program_.facts[value]);
    }
    if (!is_steered(member)) node.operations += work_of(model, program_.facts, member);
  }
  make_distinct(node.inputs);
  make_distinct(node.preds);

  if (is_steered(lead)) return node.devices.push_back(posed.problem.control);
  for (const DeviceId device : claims_.ranking) {
    if (!may_have(device, lead)) continue;
    node.devices.push_back(static_cast<int>(std::ranges::find(posed.devices, device) - posed.devices.begin()));
  }
}

int ProblemPoser::value_position(Problem& problem, GraphId graph, ValueId value) {
  if (values_[value].graph != graph) {
    const Facts& facts = program_.facts[value];
    values_[value] = {graph, static_cast<int>(problem.values.size())};
    problem.values.push_back({program_.model.values[value].name, &facts, nominal_bytes(facts)});
  }
  return values_[value].position;
}

}  // namespace fakenpu
