#pragma once

#include <compare>
#include <vector>

#include "sim/partition/heuristics/heuristic.h"

namespace fakenpu {

// The device of each node.
using Placement = std::vector<int>;

// Groups in an order that can run.
struct Schedule {
  std::vector<int> group_of;  // per node
  std::vector<int> devices;   // per group
};

// Of two schedules with equally many steps, the one that wakes accelerators less often is better.
struct StepCount {
  int total = 0;
  int on_accelerators = 0;

  auto operator<=>(const StepCount&) const = default;
};

// -1 if it is off.
inline int host_position(const Problem& problem) {
  return problem.has_host_cpu ? static_cast<int>(problem.devices.size()) - 1 : -1;
}

bool claims(int device, const Problem::Node& node);

Placement first_devices(const Problem& problem);
Placement placement_of(const Schedule& schedule);
std::vector<Group> groups_of(const Schedule& schedule);
Schedule schedule_of(const Problem& problem, const std::vector<Group>& ordered);  // each node must be in one
StepCount count_steps(const Problem& problem, const Schedule& schedule);

// Per group: the bytes that it reads from elsewhere, and those it writes that are needed elsewhere.
std::vector<double> boundary_bytes(const Problem& problem, const Schedule& schedule);

// The sum of `Cost::of_step`.
double total_cost(const Problem& problem, const Schedule& schedule);

// The nodes in the order in which they run.
std::vector<int> run_order(const Schedule& schedule);

}  // namespace fakenpu
