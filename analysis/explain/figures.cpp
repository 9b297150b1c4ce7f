#include "analysis/explain/figures.h"

#include <cmath>
#include <tuple>

namespace fakenpu::explainer {
namespace {

constexpr double noise = 1e-9;  // of sums in another order

double percent_of(double part, double whole) { return part == whole ? 100 : 100 * part / whole; }

}  // namespace

void Figures::add_step(bool is_offloaded, const std::optional<Cost>& cost, std::size_t step_nodes, double step_work,
                       double bytes) {
  ++steps;
  nodes += step_nodes;
  work += step_work;
  cpu_time += host_cost.of_step(step_work, 0);
  if (is_offloaded) {
    offloaded_nodes += step_nodes;
    offloaded_work += step_work;
  }
  time = time && cost ? std::optional(*time + cost->of_step(step_work, bytes)) : std::nullopt;
}

double Figures::node_percent() const {
  return percent_of(static_cast<double>(offloaded_nodes), static_cast<double>(nodes));
}

double Figures::work_percent() const { return work > 0 ? percent_of(offloaded_work, work) : node_percent(); }

double Figures::spared_percent() const {
  return cpu_time > 0 ? 100 - percent_of(host_cost.of_step(work - offloaded_work, 0), cpu_time) : node_percent();
}

std::optional<double> Figures::relative_time() const {
  return time && cpu_time > 0 ? std::optional(*time / cpu_time) : std::nullopt;
}

bool is_gain(const Figures& after, const std::optional<Figures>& before) {
  if (!before) return true;
  const double gain = after.spared_percent() - before->spared_percent();
  if (std::abs(gain) >= 1) return gain > 0;
  const double time = after.relative_time().value_or(1);
  const double time_before = before->relative_time().value_or(1);
  // A profile's costs are rough, so it takes a clear difference in time to outweigh one in steps.
  if (after.steps != before->steps) return time < time_before * (after.steps < before->steps ? 1.05 : 0.95);
  return gain > noise || time < time_before * (1 - noise);
}

bool ranks_before(const Figures& a, const Figures& b) {
  const auto key = [](const Figures& figures) {
    return std::tuple(-std::round(figures.spared_percent()), static_cast<float>(figures.relative_time().value_or(1)),
                      figures.steps);
  };
  return key(a) < key(b);
}

}  // namespace fakenpu::explainer
