#pragma once

#include <span>
#include <vector>

#include "sim/partition/heuristics/schedule.h"

namespace fakenpu {

// Orders nodes whose devices are decided. Each group drains a device: it takes every node of that device that is
// ready, or becomes so. Leaving one for later never saves a step, so the only choice is the sequence of devices.
class Sweeper {
 public:
  explicit Sweeper(const Problem& problem);

  // Android's rule.
  Schedule last_device_first(const Placement& placement) const;

  // Drains the device whose ready nodes have the most steps still ahead of them; on a tie, the later device. Linear.
  // With two devices only the first choice is free, and this rule makes the best one.
  Schedule most_urgent_first(const Placement& placement) const;

  // The same, improved by a search where there is a choice and the graph is small enough.
  Schedule fewest_steps(const Placement& placement) const;

 private:
  std::span<const int> readers(int node) const;
  std::vector<int> steps_ahead(const Placement& placement) const;
  int steps_at_least(const Placement& placement) const;
  Schedule sweep(const Placement& placement, const std::vector<int>& urgency) const;

  const Problem& problem_;
  std::vector<int> first_reader_;
  std::vector<int> readers_;
};

}  // namespace fakenpu
