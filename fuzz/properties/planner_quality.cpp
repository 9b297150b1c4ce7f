#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "fuzz/heuristics/oracle/optimum.h"
#include "fuzz/properties/planner_problem.h"
#include "fuzz/properties/properties.h"
#include "sim/graph/work.h"

// Holds the built-in heuristics to what docs/heuristics.md promises of them, by exact searches on small graphs.
namespace fakenpu::planner {
namespace {

constexpr std::size_t exact_steps_nodes_max = 24;
constexpr std::size_t exact_steps_devices_max = 4;
constexpr std::size_t exact_cost_nodes_max = 8;

Judgement has_fewest_steps(const Evidence& evidence, GraphId graph) {
  const Plan& plan = evidence.planning->plan;
  StepCount count;
  SmallVector<DeviceId, 8> devices;  // "none" for steering
  for (const Stage& stage : plan.stages[graph]) {
    const DeviceId device = stage.step ? plan.steps[stage.step].device : DeviceId();
    count.total += device ? 1 : 0;
    count.on_accelerators += device && device != evidence.log->host ? 1 : 0;
    if (device && !std::ranges::contains(devices, device)) devices.push_back(device);
  }
  if (count.total == std::ssize(devices) || devices.size() > exact_steps_devices_max) return std::nullopt;
  const StepCount best = optimal_steps(problem_of(evidence, graph)).value();
  if (count.total <= best.total && (devices.size() > 2 || count <= best)) return std::nullopt;
  return broken("needless steps", "the plan has {} steps, {} on accelerators, where {} with {} would do", count.total,
                count.on_accelerators, best.total, best.on_accelerators);
}

Judgement is_cheap(const Evidence& evidence, GraphId graph) {
  const auto& [error, program, claims, plan] = *evidence.planning;
  if (std::ranges::any_of(plan.stages[graph], [](const Stage& stage) { return !stage.step; })) return std::nullopt;
  double cost = 0;
  double all_work = 0;
  for (const Stage& stage : plan.stages[graph]) {
    const Step& step = plan.steps[stage.step];
    double work = 0;
    double bytes = 0;
    for (const NodeId node : step.nodes) work += work_of(program.model, program.facts, node);
    for (const ValueId value : step.inputs) bytes += nominal_bytes(program.facts[value]);
    for (const ValueId value : step.outputs) bytes += nominal_bytes(program.facts[value]);
    cost += evidence.log->device(step.device).cost.of_step(work, bytes);
    all_work += work;
  }

  double best = evidence.scenario.options.host_cpu ? all_work : cost;
  if (program.model.graphs[graph].nodes.size() <= exact_cost_nodes_max) {
    const Problem problem = problem_of(evidence, graph);
    bool is_chain = true;
    for (int node = 1; node < std::ssize(problem.nodes); ++node)
      is_chain &= std::ranges::contains(problem.nodes[node].preds, node - 1);
    if (is_chain) best = optimal_cost(problem).value();
  }
  // Sums round, and a huge value can swallow a small one.
  constexpr double exact_max = 1e12;
  const auto is_huge = [](const Facts& facts) { return nominal_bytes(facts) > exact_max; };
  if (cost <= best * (1 + 1e-9) || std::ranges::any_of(program.facts, is_huge)) return std::nullopt;
  return broken("needless cost", "the plan costs {:g}, where {:g} would do", cost, best);
}

}  // namespace

Judgement heuristics_keep_promises(const Evidence& evidence) {
  const Planning& planning = *evidence.planning;
  const std::string& heuristic = evidence.scenario.heuristic;
  if (planning.error || !planning.claims.whole_groups.empty()) return std::nullopt;
  for (const GraphId graph : planning.plan.stages.ids()) {
    if (planning.plan.stages[graph].empty()) continue;
    const bool is_small = planning.program.model.graphs[graph].nodes.size() <= exact_steps_nodes_max;
    Judgement finding = heuristic == "fewest-steps" && is_small ? has_fewest_steps(evidence, graph)
                        : heuristic == "cost"                   ? is_cheap(evidence, graph)
                                                                : std::nullopt;
    if (finding) return finding;
  }
  return std::nullopt;
}

}  // namespace fakenpu::planner
