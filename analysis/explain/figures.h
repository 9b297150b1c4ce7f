#pragma once

#include <cstddef>
#include <optional>

#include "sim/driver/device.h"

namespace fakenpu::explainer {

// How good a plan is. Work and time are those of sim/graph/work.h and of each device's `Cost`.
struct Figures {
  std::size_t steps = 0;
  std::size_t nodes = 0;
  std::size_t offloaded_nodes = 0;
  double work = 0;
  double offloaded_work = 0;
  std::optional<double> time = 0;  // nothing if a device has no known cost
  double cpu_time = 0;             // of the model on the host CPU alone

  void add_step(bool is_offloaded, const std::optional<Cost>& cost, std::size_t step_nodes, double step_work,
                double bytes);

  // Both are 100 if there is nothing to run.
  double node_percent() const;
  double work_percent() const;
  // The share of `cpu_time` that the CPU is spared. Unlike the share of work, it does not grow with what a rewrite
  // adds.
  double spared_percent() const;
  std::optional<double> relative_time() const;  // against the CPU alone
  bool beats_cpu() const { return offloaded_nodes > 0 && time && *time < cpu_time; }
};

inline constexpr Cost host_cost{.compute = 1};

// Whether a change from `before` to `after` is worth making. Without `before` there was no plan.
bool is_gain(const Figures& after, const std::optional<Figures>& before);

// More work taken off the CPU, to the nearest percent; then less time; then fewer steps.
bool ranks_before(const Figures& a, const Figures& b);

}  // namespace fakenpu::explainer
