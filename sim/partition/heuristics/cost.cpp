#include "sim/partition/heuristics/cost.h"

#include <algorithm>
#include <utility>

#include "sim/partition/heuristics/min_cut.h"
#include "sim/partition/heuristics/resegment.h"
#include "sim/partition/heuristics/sweep.h"

namespace fakenpu {
namespace {

constexpr int rounds_max = 3;
constexpr int merged_steps_max = 8;
constexpr std::size_t full_search_nodes_max = 250'000;
constexpr std::size_t single_moves_max = 32;

struct Priced {
  Schedule schedule;
  double cost = 0;

  // True if the other is cheaper, and so is taken.
  bool take_if_cheaper(Priced other) {
    if (!(other.cost < cost)) return false;
    *this = std::move(other);
    return true;
  }
};

class CostSearch {
 public:
  explicit CostSearch(const Problem& problem) : problem_(problem), sweeper_(problem) {}

  Schedule run() {
    const Placement offloaded = first_devices(problem_);
    Schedule fewest = sweeper_.fewest_steps(offloaded);
    if (only_compute_costs()) return fewest;
    if (offloaded.size() > full_search_nodes_max) return quick_search(fewest, offloaded);

    tried_.push_back(offloaded);
    best_ = improved(std::move(fewest));
    start_from(cut_placement(problem_, offloaded));
    // Launches make it pay to stay on one device, which a cut cannot see. The host CPU is one of these.
    for (int device = 0; device < std::ssize(problem_.devices); ++device) start_from(mostly_on(device, offloaded));
    try_single_moves();
    return std::move(best_.schedule);
  }

 private:
  bool only_compute_costs() const {
    return std::ranges::all_of(problem_.devices, [](const Problem::Device& device) {
      return device.cost.launch == 0 && device.cost.per_byte == 0;
    });
  }

  // A few passes over the graph: each step moves to its cheapest device, unless the host CPU alone is cheaper still.
  Schedule quick_search(const Schedule& fewest, const Placement& offloaded) const {
    Priced best = priced(resegment(problem_, fewest, 1));
    best.take_if_cheaper(priced(sweeper_.most_urgent_first(mostly_on(host_position(problem_), offloaded))));
    return std::move(best.schedule);
  }

  // What the device does not claim goes to the host CPU, or failing that stays.
  Placement mostly_on(int device, Placement placement) const {
    for (std::size_t i = 0; i < placement.size(); ++i) {
      for (const int choice : {host_position(problem_), device}) {
        if (claims(choice, problem_.nodes[i])) placement[i] = choice;
      }
    }
    return placement;
  }

  void start_from(Placement placement) {
    if (std::ranges::contains(tried_, placement)) return;
    best_.take_if_cheaper(improved(sweeper_.most_urgent_first(placement)));
    tried_.push_back(std::move(placement));
  }

  // Each trial schedules the whole graph again, so they are made only where there are few to try.
  void try_single_moves() {
    std::size_t moves = 0;
    for (const Problem::Node& node : problem_.nodes) moves += node.devices.size() - 1;
    if (moves > single_moves_max) return;
    Placement placement = placement_of(best_.schedule);
    for (std::size_t node = 0; node < placement.size(); ++node) {
      for (const int device : problem_.nodes[node].devices) {
        const int before = std::exchange(placement[node], device);
        if (device == before) continue;
        if (!best_.take_if_cheaper(priced(sweeper_.most_urgent_first(placement)))) placement[node] = before;
      }
    }
  }

  Priced priced(Schedule schedule) const {
    const double cost = total_cost(problem_, schedule);
    return {std::move(schedule), cost};
  }

  // Moving steps leaves nodes of one device that could now run together, and gathering those gives new steps to move.
  Priced improved(Schedule start) const {
    Priced best = priced(std::move(start));
    for (int round = 0; round < rounds_max; ++round) {
      if (!best.take_if_cheaper(priced(resegment(problem_, best.schedule, merged_steps_max)))) break;
      if (!best.take_if_cheaper(priced(sweeper_.most_urgent_first(placement_of(best.schedule))))) break;
    }
    return best;
  }

  const Problem& problem_;
  Sweeper sweeper_;
  std::vector<Placement> tried_;
  Priced best_;
};

}  // namespace

Schedule cheapest_schedule(const Problem& problem) { return CostSearch(problem).run(); }

}  // namespace fakenpu
