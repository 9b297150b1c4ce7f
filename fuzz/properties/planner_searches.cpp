#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include "fuzz/properties/planner_problem.h"
#include "fuzz/properties/properties.h"
#include "sim/partition/heuristics/builtin.h"
#include "sim/partition/heuristics/min_cut.h"
#include "sim/partition/heuristics/resegment.h"

// `cost` keeps the best of several searches, so one that goes wrong hides behind the others on small graphs. Here each
// is held to its own promise.
namespace fakenpu::planner {
namespace {

constexpr std::size_t searched_nodes_max = 16;
constexpr std::size_t movable_nodes_max = 7;

// Of the values that both these nodes and others use. The caller of the graph is one of the others.
double bytes_shared_by(const Problem& problem, const std::vector<int>& nodes) {
  std::vector<bool> inside(problem.values.size()), outside(problem.values.size());
  for (int node = 0; node < std::ssize(problem.nodes); ++node) {
    std::vector<bool>& side = std::ranges::contains(nodes, node) ? inside : outside;
    for (const int value : problem.nodes[node].inputs) side[value] = true;
    for (const int value : problem.nodes[node].outputs) side[value] = true;
  }
  double bytes = 0;
  for (std::size_t i = 0; i < problem.values.size(); ++i) {
    const Problem::Value& value = problem.values[i];
    if (inside[i] && (outside[i] || value.producer < 0 || value.is_output)) bytes += value.bytes;
  }
  return bytes;
}

double price_of(const Problem& problem, const std::vector<Group>& groups) {
  double price = 0;
  for (const auto& [device, nodes] : groups) {
    double work = 0;
    for (const int node : nodes) work += problem.nodes[node].work();
    price += problem.devices[device].cost.of_step(work, bytes_shared_by(problem, nodes));
  }
  return price;
}

Judgement is_at_most(double price, double best, std::string_view search) {
  return price <= best * (1 + 1e-9)
             ? Judgement()
             : broken("needless cost", "{} costs {:g}, where {:g} would do", search, price, best);
}

Judgement segments_are_cheapest(const Problem& problem) {
  std::vector<int> order(problem.nodes.size());
  std::ranges::iota(order, 0);
  std::vector<double> best{0};  // for the first so many nodes
  for (auto end = order.begin() + 1; best.size() <= order.size(); ++end) {
    double least = std::numeric_limits<double>::infinity();
    for (const int device : problem.nodes[end[-1]].devices) {
      for (auto first = end;
           first != order.begin() && std::ranges::contains(problem.nodes[first[-1]].devices, device);) {
        --first;
        least = std::min(least, best[*first] + price_of(problem, {{device, {first, end}}}));
      }
    }
    best.push_back(least);
  }
  const Schedule found = resegment(problem, {order, first_devices(problem)}, 1);
  return is_at_most(price_of(problem, groups_of(found)), best.back(), "the best division of one order into steps");
}

// Between the first device and the host CPU.
Judgement cut_is_minimal(Problem problem) {
  const int host = host_position(problem);
  if (problem.devices[0].cost.per_byte == 0) return std::nullopt;
  std::vector<std::size_t> movable;
  for (std::size_t i = 0; i < problem.nodes.size(); ++i) {
    Problem::Positions& devices = problem.nodes[i].devices;
    const bool may_move =
        std::ranges::contains(devices, 0) && std::ranges::contains(devices, host) && movable.size() < movable_nodes_max;
    devices = may_move ? Problem::Positions{0, host} : Problem::Positions{devices[0]};
    if (may_move) movable.push_back(i);
  }
  for (Problem::Device& device : problem.devices) device.cost.launch = 0;
  const auto price = [&](const Placement& placement) {
    std::vector<Group> groups(problem.devices.size());
    for (int device = 0; device < std::ssize(groups); ++device) groups[device].device = device;
    for (int node = 0; node < std::ssize(placement); ++node) groups[placement[node]].nodes.push_back(node);
    return price_of(problem, groups);
  };
  Placement placement = first_devices(problem);
  const double found = price(cut_placement(problem, placement));
  double best = found;
  for (unsigned on_host = 0; on_host < 1U << movable.size(); ++on_host) {
    for (std::size_t i = 0; i < movable.size(); ++i) placement[movable[i]] = (on_host >> i & 1) != 0 ? host : 0;
    best = std::min(best, price(placement));
  }
  return is_at_most(found, best, "the minimum cut");
}

}  // namespace

Judgement searches_keep_promises(const Evidence& evidence) {
  const Planning& planning = *evidence.planning;
  const std::size_t nodes = planning.program.model.main().nodes.size();
  if (planning.error || !planning.claims.whole_groups.empty() || nodes == 0 || nodes > searched_nodes_max)
    return std::nullopt;
  const Problem problem = problem_of(evidence, main_graph);
  const auto is_huge = [](const Problem::Value& value) { return value.bytes > 1e6; };  // sums round
  const auto pays_for_steps = [](const Problem::Device& device) {
    return device.cost.launch + device.cost.per_byte > 0;
  };
  if (std::ranges::any_of(problem.values, is_huge) || std::ranges::none_of(problem.devices, pays_for_steps))
    return std::nullopt;
  const auto price_by = [&](std::string_view name) {
    return price_of(problem, builtin_heuristic(name).value()(problem).groups);
  };
  if (auto finding = is_at_most(price_by("cost"), price_by("fewest-steps"), "the plan of `cost`")) return finding;
  if (auto finding = segments_are_cheapest(problem)) return finding;
  return cut_is_minimal(problem);
}

}  // namespace fakenpu::planner
