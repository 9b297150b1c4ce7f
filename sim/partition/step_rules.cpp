#include "sim/partition/step_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "sim/base/enum_names.h"
#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

bool may_cross(const DeviceInfo& device, const Facts& facts) {
  return !device.boundary_dtypes || facts.constant || std::ranges::contains(*device.boundary_dtypes, facts.dtype);
}

std::vector<ValueId> barred_crossings(const DeviceInfo& device, const Program& program, const Step& step) {
  std::vector<ValueId> barred;
  for (const std::vector<ValueId>* side : {&step.inputs, &step.outputs}) {
    for (const ValueId value : *side) {
      if (!may_cross(device, program.facts[value])) barred.push_back(value);
    }
  }
  return barred;
}

std::optional<Refusal> not_worth_taking(const DeviceInfo& device, const Model& model, const Step& step) {
  if (std::cmp_less(step.nodes.size(), device.min_partition_nodes)) {
    return Refusal{"min_partition_nodes",
                   fmt::format("the device takes no step of fewer than {} nodes", device.min_partition_nodes)};
  }
  if (step.nodes.size() == 1 && !device.not_alone.empty()) {
    const std::string op = qualified_op(model.nodes[step.nodes[0]]);
    if (std::ranges::contains(device.not_alone, op))
      return Refusal{"not_alone", fmt::format("a step of one {} is not worth taking", op)};
  }
  if (!device.constant_partitions && step.inputs.empty())
    return Refusal{"constant_partitions", "the device takes no step that reads only constants"};
  return std::nullopt;
}

// The rules of one device, against its steps in one plan.
class StepReview {
 public:
  StepReview(const Program& program, const Plan& plan, DeviceId id, const DeviceInfo& device, Claims& claims)
      : program_(program), plan_(plan), id_(id), device_(device), claims_(claims) {}

  // Each kind of rule waits for a plan that meets those before it, since they change the sizes of the steps.
  bool run() {
    for (const auto rule : {&StepReview::trim_boundaries, &StepReview::drop_small_steps, &StepReview::keep_largest}) {
      const std::size_t before = claims_.withdrawals.size();
      (this->*rule)();
      if (claims_.withdrawals.size() > before) return true;
    }
    return false;
  }

 private:
  auto own_steps() const {
    return plan_.steps | std::views::filter([this](const Step& step) { return step.device == id_; });
  }

  void trim_boundaries() {
    if (!device_.boundary_dtypes) return;
    for (const std::vector<NodeId>& group : claims_.whole_groups) {
      for (const NodeId node : group) group_of_[node] = &group;
    }
    for (const Step& step : own_steps()) trim_boundary(step);
  }

  // A node that leaves the step puts its own operands on the boundary, so this spreads along the barred types.
  void trim_boundary(const Step& step) {
    std::vector<ValueId> pending = barred_crossings(device_, program_, step);
    if (pending.empty()) return;
    std::map<ValueId, std::vector<NodeId>> touching;
    for (const NodeId node : step.nodes) {
      for (const ValueId value : barred_operands(node)) touching[value].push_back(node);
    }
    while (!pending.empty()) {
      const ValueId value = pending.back();
      pending.pop_back();
      for (const NodeId node : std::exchange(touching[value], {})) {
        if (claims_.refusal(id_, node)) continue;
        const std::vector<NodeId> leaving = group_of_.contains(node) ? *group_of_[node] : std::vector{node};
        const std::string reason = fmt::format("\"{}\" is {}, which may not enter or leave a step",
                                               program_.model.values[value].name, name_of(program_.facts[value].dtype));
        claims_.withdraw(id_, leaving, {"boundary_dtypes", reason, value});
        for (const NodeId left : leaving) pending.append_range(barred_operands(left));
      }
    }
  }

  std::vector<ValueId> barred_operands(NodeId id) const {
    const Node& node = program_.model.nodes[id];
    std::vector<ValueId> values(node.outputs.begin(), node.outputs.end());
    for_each_read(node, [&](ValueId value) { values.push_back(value); });
    std::erase_if(values, [&](ValueId value) { return !value || may_cross(device_, program_.facts[value]); });
    return values;
  }

  void drop_small_steps() {
    for (const Step& step : own_steps()) {
      if (const auto refusal = not_worth_taking(device_, program_.model, step))
        claims_.withdraw(id_, step.nodes, *refusal);
    }
  }

  // Graph by graph, since that is how runtimes ask their providers. Among equals, the earlier steps stay.
  void keep_largest() {
    if (!device_.max_partitions) return;
    const int kept = *device_.max_partitions;
    const Refusal refusal{"max_partitions", kept == 1
                                                ? "the device keeps only its largest step"
                                                : fmt::format("the device keeps only its {} largest steps", kept)};
    std::map<GraphId, std::vector<const Step*>> by_graph;
    for (const Step& step : own_steps()) by_graph[step.graph].push_back(&step);
    for (std::vector<const Step*>& steps : by_graph | std::views::values) {
      std::ranges::stable_sort(steps, std::greater(), [](const Step* step) { return step->nodes.size(); });
      for (const Step* step : steps | std::views::drop(kept)) claims_.withdraw(id_, step->nodes, refusal);
    }
  }

  const Program& program_;
  const Plan& plan_;
  DeviceId id_;
  const DeviceInfo& device_;
  Claims& claims_;
  std::map<NodeId, const std::vector<NodeId>*> group_of_;
};

}  // namespace

bool give_up_steps(const Program& program, const Plan& plan, const Drivers& drivers, Claims& claims) {
  // The best device goes first: what it gives up may complete the steps of the next.
  return std::ranges::any_of(claims.ranking, [&](DeviceId id) {
    const DeviceInfo& device = drivers[id]->info();
    return device.has_step_rules() && StepReview(program, plan, id, device, claims).run();
  });
}

bool may_take_over(const DeviceInfo& device, const Program& program, const Step& step) {
  return !device.max_partitions && !not_worth_taking(device, program.model, step) &&
         barred_crossings(device, program, step).empty();
}

}  // namespace fakenpu
