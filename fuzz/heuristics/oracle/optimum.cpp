#include "fuzz/heuristics/oracle/optimum.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

namespace fakenpu {
namespace {

constexpr std::size_t node_visits_max = 50'000'000;
constexpr double impossible = std::numeric_limits<double>::infinity();

using Done = std::vector<bool>;

// Runs all that the device can. False if that is nothing.
bool run_device(const Problem& problem, int device, Done& done) {
  bool ran = false;
  for (std::size_t i = 0; i < done.size(); ++i) {
    const Problem::Node& node = problem.nodes[i];
    if (done[i] || node.devices[0] != device) continue;
    if (std::ranges::all_of(node.preds, [&](int pred) { return done[pred]; })) done[i] = ran = true;
  }
  return ran;
}

// Sets of nodes, a bit for each.
using Set = unsigned;

Set set_of(const Problem::Positions& positions) {
  Set set = 0;
  for (const int position : positions) set |= Set{1} << position;
  return set;
}

// For each set of nodes: the cost of it as one step, on the best device that claims it all.
std::vector<double> step_costs(const Problem& problem) {
  std::vector<Set> readers(problem.values.size());
  std::vector<Set> claimed(problem.devices.size());
  for (std::size_t i = 0; i < problem.nodes.size(); ++i) {
    for (const int input : problem.nodes[i].inputs) readers[input] |= Set{1} << i;
    for (const int device : problem.nodes[i].devices) claimed[device] |= Set{1} << i;
  }

  std::vector<double> costs(std::size_t{1} << problem.nodes.size(), impossible);
  for (Set step = 1; step < costs.size(); ++step) {
    double work = 0;
    double bytes = 0;
    for (std::size_t i = 0; i < problem.nodes.size(); ++i) work += (step >> i & 1) * problem.nodes[i].work();
    for (std::size_t i = 0; i < problem.values.size(); ++i) {
      const Problem::Value& value = problem.values[i];
      const bool made_here = value.producer >= 0 && (step >> value.producer & 1) != 0;
      if (made_here ? value.is_output || (readers[i] & ~step) != 0 : (readers[i] & step) != 0) bytes += value.bytes;
    }
    for (std::size_t device = 0; device < claimed.size(); ++device) {
      if ((step & ~claimed[device]) != 0) continue;
      costs[step] = std::min(costs[step], problem.devices[device].cost.of_step(work, bytes));
    }
  }
  return costs;
}

}  // namespace

// Breadth first over the sets of nodes that are done.
std::optional<StepCount> optimal_steps(const Problem& problem) {
  Done start(problem.nodes.size());
  run_device(problem, problem.control, start);
  const Done all(problem.nodes.size(), true);
  std::unordered_map<Done, int> level{{start, 0}};  // to the fewest accelerator steps that get there
  std::size_t visits = 0;
  for (int steps = 0;; ++steps) {
    if (const auto finished = level.find(all); finished != level.end()) return StepCount{steps, finished->second};
    visits += level.size() * problem.devices.size() * problem.nodes.size();
    if (visits > node_visits_max) return std::nullopt;
    std::unordered_map<Done, int> next;
    for (const auto& [before, accelerator_steps] : level) {
      for (int device = 0; device < std::ssize(problem.devices); ++device) {
        Done done = before;
        if (!run_device(problem, device, done)) continue;
        run_device(problem, problem.control, done);
        const int count = accelerator_steps + (device == host_position(problem) ? 0 : 1);
        int& best = next.try_emplace(std::move(done), count).first->second;
        best = std::min(best, count);
      }
    }
    level = std::move(next);
  }
}

// A set can be done first if it holds all that it needs. Each such set ends with some step, so try them all.
std::optional<double> optimal_cost(const Problem& problem) {
  if (problem.nodes.size() > optimal_cost_nodes_max) return std::nullopt;
  const std::vector<double> step_cost = step_costs(problem);
  std::vector<double> best(step_cost.size(), impossible);
  best[0] = 0;
  for (Set done = 1; done < best.size(); ++done) {
    Set needed = 0;
    for (std::size_t i = 0; i < problem.nodes.size(); ++i) needed |= (done >> i & 1) * set_of(problem.nodes[i].preds);
    if ((needed & ~done) != 0) continue;
    for (Set last = done; last != 0; last = (last - 1) & done) {
      best[done] = std::min(best[done], best[done & ~last] + step_cost[last]);
    }
  }
  return best.back();
}

}  // namespace fakenpu
