#include "sim/partition/heuristics/resegment.h"

#include <algorithm>

namespace fakenpu {
namespace {

constexpr int small_graph_nodes = 256;

// A stretch of the run order that grows backwards from a fixed end.
class Stretch {
 public:
  Stretch(const Problem& problem, const std::vector<int>& order)
      : problem_(problem), order_(order), last_read_(problem.values.size(), -1), read_before_(problem.values.size()) {
    for (int at = 0; at < std::ssize(order); ++at) {
      for (const int input : problem.nodes[order[at]].inputs) last_read_[input] = at;
    }
  }

  // Each end may be used once.
  void restart(int end) {
    start_ = end_ = end;
    work_ = bytes_ = 0;
    devices_ = problem_.nodes[order_[end - 1]].devices;
  }

  void grow_to(int start) {
    while (start_ > start && !devices_.empty()) add(problem_.nodes[order_[--start_]]);
  }

  // Those that claim every node.
  const Problem::Positions& devices() const { return devices_; }
  double cost_on(int device) const { return problem_.devices[device].cost.of_step(work_, std::max(bytes_, 0.0)); }

 private:
  void add(const Problem::Node& node) {
    devices_.erase(std::remove_if(devices_.begin(), devices_.end(), [&](int device) { return !claims(device, node); }),
                   devices_.end());
    work_ += node.work();
    for (const int output : node.outputs) {
      const Problem::Value& value = problem_.values[output];
      if (read_before_[output] == end_) bytes_ -= value.bytes;
      if (value.is_output || last_read_[output] >= end_) bytes_ += value.bytes;
    }
    for (const int input : node.inputs) {
      if (std::exchange(read_before_[input], end_) != end_) bytes_ += problem_.values[input].bytes;
    }
  }

  const Problem& problem_;
  const std::vector<int>& order_;
  std::vector<int> last_read_;    // per value: a place in the order
  std::vector<int> read_before_;  // per value: the end of the last stretch that read it
  int start_ = 0;
  int end_ = 0;
  double work_ = 0;
  double bytes_ = 0;
  Problem::Positions devices_;
};

// A place where a step may end, with the cheapest way to get there.
struct Boundary {
  int at = 0;
  double cost = 0;
  int previous = -1;
  int device = 0;
};

}  // namespace

Schedule resegment(const Problem& problem, const Schedule& schedule, int merged_steps_max) {
  const std::vector<int> order = run_order(schedule);
  const int size = static_cast<int>(order.size());
  const bool small = size <= small_graph_nodes;
  const int reach = small ? size : merged_steps_max;

  Stretch stretch(problem, order);
  std::vector<Boundary> boundaries(1);
  boundaries.reserve((small ? order.size() : schedule.devices.size()) + 1);
  for (int end = 1; end <= size; ++end) {
    if (!small && end < size && schedule.group_of[order[end]] == schedule.group_of[order[end - 1]]) continue;
    const int count = static_cast<int>(boundaries.size());
    Boundary best{.at = end};
    stretch.restart(end);
    for (int from = count - 1; from >= std::max(0, count - reach) && !stretch.devices().empty(); --from) {
      stretch.grow_to(boundaries[from].at);
      for (const int device : stretch.devices()) {
        const double cost = boundaries[from].cost + stretch.cost_on(device);
        if (best.previous < 0 || cost < best.cost) best = {end, cost, from, device};
      }
    }
    boundaries.push_back(best);
  }

  std::vector<const Boundary*> ends;
  for (const Boundary* end = &boundaries.back(); end->previous >= 0; end = &boundaries[end->previous])
    ends.push_back(end);
  Schedule result{.group_of = std::vector<int>(order.size())};
  for (int at = 0; !ends.empty(); ends.pop_back()) {
    if (result.devices.empty() || result.devices.back() != ends.back()->device) {
      result.devices.push_back(ends.back()->device);
    }
    for (; at < ends.back()->at; ++at) result.group_of[order[at]] = static_cast<int>(result.devices.size()) - 1;
  }
  return result;
}

}  // namespace fakenpu
