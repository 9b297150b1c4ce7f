#include "sim/partition/heuristics/schedule.h"

#include <algorithm>
#include <numeric>

namespace fakenpu {
namespace {

std::vector<int> group_sizes(const Schedule& schedule) {
  std::vector<int> sizes(schedule.devices.size());
  for (const int group : schedule.group_of) ++sizes[group];
  return sizes;
}

}  // namespace

bool claims(int device, const Problem::Node& node) { return std::ranges::contains(node.devices, device); }

Placement first_devices(const Problem& problem) {
  Placement placement(problem.nodes.size());
  std::ranges::transform(problem.nodes, placement.begin(), [](const Problem::Node& node) { return node.devices[0]; });
  return placement;
}

Placement placement_of(const Schedule& schedule) {
  Placement placement(schedule.group_of.size());
  std::ranges::transform(schedule.group_of, placement.begin(), [&](int group) { return schedule.devices[group]; });
  return placement;
}

std::vector<Group> groups_of(const Schedule& schedule) {
  const std::vector<int> sizes = group_sizes(schedule);
  std::vector<Group> groups(sizes.size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    groups[i].device = schedule.devices[i];
    groups[i].nodes.reserve(sizes[i]);
  }
  for (int node = 0; node < std::ssize(schedule.group_of); ++node)
    groups[schedule.group_of[node]].nodes.push_back(node);
  return groups;
}

Schedule schedule_of(const Problem& problem, const std::vector<Group>& ordered) {
  Schedule schedule{.group_of = std::vector<int>(problem.nodes.size())};
  for (const Group& group : ordered) {
    for (const int node : group.nodes) schedule.group_of[node] = static_cast<int>(schedule.devices.size());
    schedule.devices.push_back(group.device);
  }
  return schedule;
}

StepCount count_steps(const Problem& problem, const Schedule& schedule) {
  StepCount count;
  for (const int device : schedule.devices) {
    if (device == problem.control) continue;
    ++count.total;
    if (device != host_position(problem)) ++count.on_accelerators;
  }
  return count;
}

std::vector<int> run_order(const Schedule& schedule) {
  std::vector<int> next = group_sizes(schedule);
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
  std::vector<int> order(schedule.group_of.size());
  for (int node = 0; node < std::ssize(order); ++node) order[next[schedule.group_of[node]]++] = node;
  return order;
}

std::vector<double> boundary_bytes(const Problem& problem, const Schedule& schedule) {
  std::vector<double> bytes(schedule.devices.size());
  std::vector<int> last_importer(problem.values.size(), -1);
  for (const int node : run_order(schedule)) {
    const int group = schedule.group_of[node];
    for (const int input : problem.nodes[node].inputs) {
      const Problem::Value& value = problem.values[input];
      if (last_importer[input] == group || (value.producer >= 0 && schedule.group_of[value.producer] == group))
        continue;
      last_importer[input] = group;
      bytes[group] += value.bytes;
    }
  }
  for (std::size_t i = 0; i < problem.values.size(); ++i) {
    const Problem::Value& value = problem.values[i];
    if (value.producer < 0) continue;
    if (value.is_output || last_importer[i] >= 0) bytes[schedule.group_of[value.producer]] += value.bytes;
  }
  return bytes;
}

double total_cost(const Problem& problem, const Schedule& schedule) {
  const std::vector<double> bytes = boundary_bytes(problem, schedule);
  std::vector<double> work(bytes.size());
  for (std::size_t i = 0; i < problem.nodes.size(); ++i) work[schedule.group_of[i]] += problem.nodes[i].work();
  double total = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    total += problem.devices[schedule.devices[i]].cost.of_step(work[i], bytes[i]);
  }
  return total;
}

}  // namespace fakenpu
