#include "sim/partition/ordering.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>

#include "sim/base/fail.h"

namespace fakenpu {
namespace {

using Numbers = SmallVector<int, 64>;

constexpr int no_group = -1;

// The group of each node. A steered node has none, whatever the heuristic said.
Result<Numbers> assign(const Problem& problem, const std::vector<Group>& groups) {
  Numbers group_of(problem.nodes.size(), no_group);
  for (int index = 0; index < std::ssize(groups); ++index) {
    const int device = groups[index].device;
    if (device < 0 || device >= std::ssize(problem.devices)) {
      return fail(Status::invalid_plan, "unknown device: group {} is for device {}, of {}", index, device,
                  problem.devices.size());
    }
    for (const int node : groups[index].nodes) {
      if (node < 0 || node >= std::ssize(problem.nodes)) {
        return fail(Status::invalid_plan, "unknown node: group {} has node {}, of {}", index, node,
                    problem.nodes.size());
      }
      const std::string_view name = problem.nodes[node].name;
      if (group_of[node] != no_group) {
        return fail(Status::invalid_plan, "node given twice: \"{}\" is in group {} and in group {}", name,
                    group_of[node], index);
      }
      if (!std::ranges::contains(problem.nodes[node].devices, device)) {
        return fail(Status::invalid_plan, "refused node: \"{}\" ({}) is given to \"{}\", which did not claim it", name,
                    problem.nodes[node].op, problem.devices[device].name);
      }
      group_of[node] = index;
    }
  }

  const int host = problem.has_host_cpu ? static_cast<int>(problem.devices.size()) - 1 : -1;
  for (std::size_t i = 0; i < problem.nodes.size(); ++i) {
    const Problem::Node& node = problem.nodes[i];
    if (node.devices[0] == problem.control) {
      group_of[i] = no_group;
    } else if (group_of[i] == no_group && !std::ranges::contains(node.devices, host)) {
      return fail(Status::invalid_plan, "leftover node: \"{}\" ({}) is in no group, and the host CPU {}", node.name,
                  node.op, problem.has_host_cpu ? "refused it" : "is off");
    }
  }
  return group_of;
}

// A topological sort over units: the heuristic's groups, and after them one unit per node, used by those in no group.
class Sorter {
 public:
  Sorter(const Problem& problem, const std::vector<Group>& groups, Numbers group_of)
      : problem_(problem),
        groups_(groups),
        unit_of_(std::move(group_of)),
        waits_(groups.size() + problem.nodes.size()),
        first_reader_(problem.nodes.size() + 1) {
    for (int node = 0; node < std::ssize(unit_of_); ++node) {
      if (unit_of_[node] == no_group) unit_of_[node] = group_count() + node;
    }
    for_each_crossing([&](int pred, int) { ++first_reader_[pred]; });
    std::partial_sum(first_reader_.begin(), first_reader_.end(), first_reader_.begin());
    readers_.resize(first_reader_.back());
    for_each_crossing([&](int pred, int node) {
      readers_[--first_reader_[pred]] = unit_of_[node];
      ++waits_[unit_of_[node]];
    });
  }

  Result<std::vector<Group>> run() {
    for (int unit = 0; unit < group_count(); ++unit) {
      const Group& group = groups_[unit];
      if (waits_[unit] == 0 && !group.nodes.empty() && group.device != problem_.control) make_ready(unit);
    }
    for (const int unit : unit_of_) {
      if (unit >= group_count() && waits_[unit] == 0) make_ready(unit);
    }

    std::vector<Group> ordered;
    ordered.reserve(groups_.size());
    while (!ready_steered_.empty() || !ready_groups_.empty() || !ready_leftovers_.empty()) {
      ordered.push_back(take_next());
      std::ranges::sort(ordered.back().nodes);
    }
    const auto stuck = std::ranges::find_if(unit_of_, [&](int unit) { return waits_[unit] > 0; });
    if (stuck != unit_of_.end()) return fail(Status::invalid_plan, "cycle: {}", cycle_from(*stuck));
    return ordered;
  }

 private:
  int group_count() const { return static_cast<int>(groups_.size()); }

  template <class Visit>
  void for_each_crossing(Visit visit) const {
    for (int node = 0; node < std::ssize(unit_of_); ++node) {
      for (const int pred : problem_.nodes[node].preds) {
        if (unit_of_[pred] != unit_of_[node]) visit(pred, node);
      }
    }
  }

  void make_ready(int unit) {
    if (unit < group_count()) return ready_groups_.push(unit);
    const int node = unit - group_count();
    (problem_.nodes[node].devices[0] == problem_.control ? ready_steered_ : ready_leftovers_).push_back(node);
  }

  void finish(int node) {
    for (int i = first_reader_[node]; i < first_reader_[node + 1]; ++i) {
      if (--waits_[readers_[i]] == 0) make_ready(readers_[i]);
    }
  }

  // Leftovers go last, so that as many as possible share a step.
  Group take_next() {
    Group next;
    if (!ready_steered_.empty()) {
      next = {problem_.control, {ready_steered_.back()}};
      ready_steered_.pop_back();
      finish(next.nodes[0]);
    } else if (!ready_groups_.empty()) {
      next = groups_[ready_groups_.top()];
      ready_groups_.pop();
      for (const int node : next.nodes) finish(node);
    } else {
      next.device = static_cast<int>(problem_.devices.size()) - 1;
      while (!ready_leftovers_.empty()) {
        next.nodes.push_back(ready_leftovers_.back());
        ready_leftovers_.pop_back();
        finish(next.nodes.back());
      }
    }
    return next;
  }

  // Each stuck unit waits for another, so following them comes round.
  std::string cycle_from(int unit) const {
    std::vector<std::pair<int, int>> wait_of(waits_.size());
    for_each_crossing([&](int pred, int node) {
      if (waits_[unit_of_[pred]] > 0) wait_of[unit_of_[node]] = {node, pred};
    });
    std::vector<bool> seen(waits_.size());
    for (; !seen[unit]; unit = unit_of_[wait_of[unit].second]) seen[unit] = true;

    constexpr int hops_shown = 12;
    std::string witness;
    for (int hop = 0, at = unit; hop == 0 || at != unit; ++hop, at = unit_of_[wait_of[at].second]) {
      if (hop == hops_shown) return witness + "; and so on";
      witness +=
          fmt::format("{}{} needs {}", hop == 0 ? "" : "; ", placed(wait_of[at].first), placed(wait_of[at].second));
    }
    return witness;
  }

  std::string placed(int node) const {
    const int unit = unit_of_[node];
    if (unit >= group_count()) return fmt::format("\"{}\" (in no group)", problem_.nodes[node].name);
    return fmt::format("\"{}\" (group {}, {})", problem_.nodes[node].name, unit,
                       problem_.devices[groups_[unit].device].name);
  }

  const Problem& problem_;
  const std::vector<Group>& groups_;
  Numbers unit_of_;
  Numbers waits_;         // per unit: edges from units that have not run
  Numbers first_reader_;  // per node: where its readers start in `readers_`
  Numbers readers_;
  std::priority_queue<int, std::vector<int>, std::greater<>> ready_groups_;  // a valid order is kept as given
  Numbers ready_steered_;
  Numbers ready_leftovers_;
};

}  // namespace

Result<std::vector<Group>> order_groups(const Problem& problem, const std::vector<Group>& groups) {
  FAKENPU_LET(group_of, assign(problem, groups));
  return Sorter(problem, groups, std::move(group_of)).run();
}

}  // namespace fakenpu
