#include "sim/partition/planner.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/fail.h"
#include "sim/graph/walk.h"
#include "sim/partition/boundaries.h"
#include "sim/partition/ordering.h"
#include "sim/partition/problem.h"
#include "sim/partition/step_rules.h"

namespace fakenpu {
namespace {

class Planner {
 public:
  Planner(const Program& program, const Claims& claims, const Drivers& drivers, const Heuristic& heuristic)
      : program_(program),
        claims_(claims),
        drivers_(drivers),
        heuristic_(heuristic),
        poser_(program, claims, drivers) {}

  Result<Plan> run() {
    std::vector<NodeId> unclaimed;
    find_unclaimed(main_graph, unclaimed);
    if (!unclaimed.empty()) return fail(Status::unsupported, "no usable device takes {}", list(unclaimed));
    plan_.stages.resize(program_.model.graphs.size());
    FAKENPU_TRY(plan_graph(main_graph));
    connect_steps(program_, plan_);
    return std::move(plan_);
  }

 private:
  void find_unclaimed(GraphId graph, std::vector<NodeId>& unclaimed) const {
    for (const NodeId node : program_.model.graphs[graph].nodes) {
      if (poser_.is_steered(node)) {
        for (const GraphId body : bodies(program_.model.nodes[node])) find_unclaimed(body, unclaimed);
      } else if (std::ranges::all_of(claims_.ranking,
                                     [&](DeviceId device) { return claims_.refusal(device, node).has_value(); })) {
        unclaimed.push_back(node);
      }
    }
  }

  std::string list(const std::vector<NodeId>& unclaimed) const {
    constexpr std::size_t nodes_shown = 20;
    std::string text;
    for (std::size_t i = 0; i < std::min(unclaimed.size(), nodes_shown); ++i) {
      text += (i == 0 ? "" : ", ") + describe(program_.model, unclaimed[i]);
    }
    if (unclaimed.size() > nodes_shown) text += fmt::format(" and {} more", unclaimed.size() - nodes_shown);
    if (!claims_.answers[host_of(drivers_)].usable) text += "; the host CPU is off";
    return text;
  }

  Result<> plan_graph(GraphId graph) {
    if (program_.model.graphs[graph].nodes.empty()) return {};
    const PosedProblem posed = poser_.pose(graph);
    const Grouping grouping = heuristic_(posed.problem);
    plan_.offloads_all &= grouping.offloads_all;
    FAKENPU_LET(groups, order_groups(posed.problem, grouping.groups));

    plan_.stages[graph].reserve(groups.size());
    if (graph == main_graph) plan_.steps.reserve(groups.size());
    for (const Group& group : groups) {
      if (group.device == posed.problem.control) {
        const NodeId steered = posed.members[group.nodes[0]][0];
        plan_.stages[graph].push_back({.steered = steered});
        for (const GraphId body : bodies(program_.model.nodes[steered])) FAKENPU_TRY(plan_graph(body));
        continue;
      }
      Step step{.device = posed.devices[group.device], .graph = graph};
      step.nodes.reserve(group.nodes.size());
      step.inputs.reserve(4);
      step.constants.reserve(4);
      step.outputs.reserve(4);
      for (const int node : group.nodes) step.nodes.append_range(posed.members[node]);
      plan_.stages[graph].push_back({.step = plan_.steps.add(std::move(step))});
    }
    return {};
  }

  const Program& program_;
  const Claims& claims_;
  const Drivers& drivers_;
  const Heuristic& heuristic_;
  ProblemPoser poser_;
  Plan plan_;
};

}  // namespace

Result<Plan> make_plan(const Program& program, Claims& claims, const Drivers& drivers, const Heuristic& heuristic) {
  // Each round but the last withdraws a claim, so this ends.
  while (true) {
    Result<Plan> plan = Planner(program, claims, drivers, heuristic).run();
    if (!plan || !give_up_steps(program, *plan, drivers, claims)) return plan;
  }
}

Planning plan_model(const Model& model, const Drivers& drivers, const Options& options, const Heuristic& heuristic,
                    const Operators& operators) {
  auto program = lower(model, options.bounds, options.fold, operators);
  if (!program) return {.error = std::move(program.error())};
  Planning planning{.program = std::move(*program)};
  planning.claims = ask_devices(planning.program, drivers, options);
  if (auto plan = make_plan(planning.program, planning.claims, drivers, heuristic)) {
    planning.plan = std::move(*plan);
  } else {
    planning.error = std::move(plan.error());
  }
  return planning;
}

}  // namespace fakenpu
