#include "sim/partition/heuristics/sweep.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sim/partition/heuristics/beam.h"

namespace fakenpu {
namespace {

// A stack of ready nodes for each device, linked through one array.
class ReadyNodes {
 public:
  explicit ReadyNodes(const Problem& problem) : stacks_(problem.devices.size()), below_(problem.nodes.size()) {}

  void push(int device, int node, int urgency) {
    Stack& stack = stacks_[device];
    stack.urgency = stack.top < 0 ? urgency : std::max(stack.urgency, urgency);
    below_[node] = std::exchange(stack.top, node);
  }
  int pop(int device) { return std::exchange(stacks_[device].top, below_[stacks_[device].top]); }
  bool has(int device) const { return device >= 0 && stacks_[device].top >= 0; }

  // -1 if nothing is ready.
  int most_urgent_device() const {
    int best = -1;
    for (int device = 0; device < std::ssize(stacks_); ++device) {
      if (has(device) && (best < 0 || stacks_[device].urgency >= stacks_[best].urgency)) best = device;
    }
    return best;
  }

 private:
  struct Stack {
    int top = -1;
    int urgency = 0;
  };

  SmallVector<Stack, 8> stacks_;
  SmallVector<int, 64> below_;
};

SmallVector<int, 8> distinct(const std::vector<int>& devices) {
  SmallVector<int, 8> seen;
  for (const int device : devices) {
    if (!std::ranges::contains(seen, device)) seen.push_back(device);
  }
  return seen;
}

}  // namespace

Sweeper::Sweeper(const Problem& problem) : problem_(problem), first_reader_(problem.nodes.size() + 1) {
  for (const Problem::Node& node : problem.nodes) {
    for (const int pred : node.preds) ++first_reader_[pred];
  }
  std::partial_sum(first_reader_.begin(), first_reader_.end(), first_reader_.begin());
  readers_.resize(first_reader_.back());
  for (int node = 0; node < std::ssize(problem.nodes); ++node) {
    for (const int pred : problem.nodes[node].preds) readers_[--first_reader_[pred]] = node;
  }
}

std::span<const int> Sweeper::readers(int node) const {
  return {readers_.begin() + first_reader_[node], readers_.begin() + first_reader_[node + 1]};
}

Schedule Sweeper::last_device_first(const Placement& placement) const {
  return sweep(placement, std::vector<int>(placement.size()));
}

Schedule Sweeper::most_urgent_first(const Placement& placement) const {
  return sweep(placement, steps_ahead(placement));
}

Schedule Sweeper::fewest_steps(const Placement& placement) const {
  const std::vector<int> ahead = steps_ahead(placement);
  Schedule swept = sweep(placement, ahead);
  const StepCount steps = count_steps(problem_, swept);
  if (distinct(swept.devices).size() <= 2 || steps.total == steps_at_least(placement)) return swept;
  return search_schedule(problem_, placement, ahead, steps).value_or(std::move(swept));
}

// Per node: the most steps on any path that starts there, its own included.
std::vector<int> Sweeper::steps_ahead(const Placement& placement) const {
  std::vector<int> ahead(placement.size());
  for (int node = static_cast<int>(placement.size()) - 1; node >= 0; --node) {
    const int own = placement[node] == problem_.control ? 0 : 1;
    ahead[node] = own;
    for (const int reader : readers(node)) {
      ahead[node] = std::max(ahead[node], ahead[reader] + (placement[reader] == placement[node] ? 0 : own));
    }
  }
  return ahead;
}

// A device needs a step for each time that some one path enters it.
int Sweeper::steps_at_least(const Placement& placement) const {
  int total = 0;
  SmallVector<int, 64> entries(placement.size());
  for (const int device : distinct(placement)) {
    if (device == problem_.control) continue;
    for (int node = static_cast<int>(placement.size()) - 1; node >= 0; --node) {
      const int own = placement[node] == device ? 1 : 0;
      entries[node] = own;
      for (const int reader : readers(node)) {
        entries[node] = std::max(entries[node], entries[reader] + (placement[reader] == device ? 0 : own));
      }
    }
    total += std::ranges::max(entries);
  }
  return total;
}

Schedule Sweeper::sweep(const Placement& placement, const std::vector<int>& urgency) const {
  ReadyNodes ready(problem_);
  SmallVector<int, 64> waits(placement.size());
  for (int node = 0; node < std::ssize(placement); ++node) {
    waits[node] = static_cast<int>(problem_.nodes[node].preds.size());
    if (waits[node] == 0) ready.push(placement[node], node, urgency[node]);
  }

  Schedule schedule{.group_of = std::vector<int>(placement.size())};
  schedule.devices.reserve(16);
  while (true) {
    // Steering is free, so it never waits.
    const int device = ready.has(problem_.control) ? problem_.control : ready.most_urgent_device();
    if (device < 0) return schedule;
    while (ready.has(device)) {
      const int node = ready.pop(device);
      schedule.group_of[node] = static_cast<int>(schedule.devices.size());
      for (const int reader : readers(node)) {
        if (--waits[reader] == 0) ready.push(placement[reader], reader, urgency[reader]);
      }
    }
    schedule.devices.push_back(device);
  }
}

}  // namespace fakenpu
