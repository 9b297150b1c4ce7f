#include "levels.h"

#include <algorithm>
#include <map>

using fakenpu::Grouping;
using fakenpu::Problem;

namespace {

int device_of(const Problem& problem, int node) { return problem.nodes[node].devices[0]; }

// Per node: the most edges that count, on any path to it.
template <class Counts>
std::vector<int> longest_paths(const Problem& problem, Counts counts) {
  std::vector<int> lengths(problem.nodes.size());
  for (int node = 0; node < std::ssize(lengths); ++node) {
    for (const int pred : problem.nodes[node].preds) {
      const bool is_counted = counts(device_of(problem, pred), device_of(problem, node));
      lengths[node] = std::max(lengths[node], lengths[pred] + (is_counted ? 1 : 0));
    }
  }
  return lengths;
}

void add_groups(const Problem& problem, int device, const std::vector<int>& levels, Grouping& grouping) {
  std::map<int, std::vector<int>> by_level;
  for (int node = 0; node < std::ssize(levels); ++node) {
    if (device_of(problem, node) == device) by_level[levels[node]].push_back(node);
  }
  for (const auto& [level, nodes] : by_level) grouping.groups.push_back({device, nodes});
}

}  // namespace

Grouping group_by_level(const Problem& problem) {
  const std::vector<int> levels = longest_paths(problem, [](int from, int to) { return from != to; });
  Grouping grouping;
  for (int device = 0; device < std::ssize(problem.devices); ++device) add_groups(problem, device, levels, grouping);
  grouping.offloads_all = true;
  return grouping;
}

Grouping group_by_visit(const Problem& problem) {
  Grouping grouping;
  for (int device = 0; device < std::ssize(problem.devices); ++device) {
    const auto leaves = [device](int from, int to) { return from == device && to != device; };
    add_groups(problem, device, longest_paths(problem, leaves), grouping);
  }
  grouping.offloads_all = true;
  return grouping;
}
