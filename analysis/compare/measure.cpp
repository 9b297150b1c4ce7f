#include "analysis/compare/measure.h"

#include "drivers_fake/fake_driver.h"
#include "fuzz/heuristics/oracle/optimum.h"
#include "sim/base/fail.h"
#include "sim/partition/heuristics/builtin.h"
#include "sim/partition/ordering.h"
#include "sim/partition/planner.h"
#include "support/process/clock.h"

namespace fakenpu::compare {
namespace {

Result<> plan(const Scenario& scenario, const Heuristic& heuristic, const Operators& operators) {
  if (scenario.model_error) return std::unexpected(*scenario.model_error);
  Journal journal;
  const FakeDevices devices(scenario.devices, operators, scenario.options, journal);
  const Planning planning = plan_model(scenario.model, devices.drivers(), scenario.options, heuristic, operators);
  if (planning.error) return std::unexpected(*planning.error);
  return {};
}

Measures measures_of(const Problem& problem, const Schedule& schedule) {
  Measures measures{.steps = static_cast<double>(count_steps(problem, schedule).total),
                    .time = total_cost(problem, schedule)};
  const auto is_offloaded = [&](int device) { return device != problem.control && device != host_position(problem); };
  const Placement placement = placement_of(schedule);
  for (std::size_t node = 0; node < placement.size(); ++node) {
    if (placement[node] == problem.control) continue;
    ++measures.nodes;
    measures.work += problem.nodes[node].work();
    if (!is_offloaded(placement[node])) continue;
    ++measures.offloaded_nodes;
    measures.offloaded_work += problem.nodes[node].work();
  }
  const std::vector<double> bytes = boundary_bytes(problem, schedule);
  for (std::size_t group = 0; group < bytes.size(); ++group) {
    if (is_offloaded(schedule.devices[group])) measures.bytes_moved += bytes[group];
  }
  return measures;
}

}  // namespace

Measures& Measures::operator+=(const Measures& other) {
  steps += other.steps;
  nodes += other.nodes;
  offloaded_nodes += other.offloaded_nodes;
  work += other.work;
  offloaded_work += other.offloaded_work;
  bytes_moved += other.bytes_moved;
  time += other.time;
  partition_seconds += other.partition_seconds;
  return *this;
}

Result<Measures> measure(const Scenario& scenario, const Heuristic& heuristic, const Operators& operators) try {
  Measures total;
  const auto measured = [&](const Problem& problem) {
    const double start = seconds_now();
    Grouping grouping = heuristic(problem);
    total.partition_seconds += seconds_now() - start;
    const auto ordered = order_groups(problem, grouping.groups);
    if (ordered) total += measures_of(problem, schedule_of(problem, *ordered));
    return grouping;
  };
  FAKENPU_TRY(plan(scenario, measured, operators));
  return total;
} catch (const std::exception& exception) {
  return fail(Status::invalid_plan, "{}", exception.what());
}

Result<Optimum> find_optimum(const Scenario& scenario, const Operators& operators) {
  Optimum total{0, 0};
  const auto searching = [&](const Problem& problem) {
    const std::optional<StepCount> steps = total.steps ? optimal_steps(problem) : std::nullopt;
    const std::optional<double> time = total.time ? optimal_cost(problem) : std::nullopt;
    total.steps = steps ? std::optional(*total.steps + steps->total) : std::nullopt;
    total.time = time ? std::optional(*total.time + *time) : std::nullopt;
    return group_greedily(problem);
  };
  FAKENPU_TRY(plan(scenario, searching, operators));
  return total;
}

}  // namespace fakenpu::compare
