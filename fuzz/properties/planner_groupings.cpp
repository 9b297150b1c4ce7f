#include <algorithm>
#include <vector>

#include "fuzz/generate/choices.h"
#include "fuzz/properties/planner_problem.h"
#include "fuzz/properties/properties.h"
#include "sim/partition/heuristics/builtin.h"
#include "sim/partition/heuristics/schedule.h"
#include "sim/partition/ordering.h"

// The planner is the judge of users' heuristics, but the built-in ones only ever show it right answers. So it is also
// given those with a few slips, and must refuse just the ones that cannot run.
namespace fakenpu::planner {
namespace {

constexpr int groupings_tried = 8;

void slip(const Problem& problem, std::vector<Group>& groups, generation::Choices& choices) {
  Group& group = choices.element(groups);
  Group& other = choices.element(groups);
  const std::size_t kind = choices.below(12);
  if (kind == 0) {
    group.device = choices.between(-1, static_cast<int>(problem.devices.size()));
  } else if (kind == 1) {
    group.nodes.push_back(choices.between(-1, static_cast<int>(problem.nodes.size())));
  } else if (kind < 5 || group.nodes.empty()) {
    choices.shuffle(group.nodes);
    std::swap(group, other);
  } else {
    const int node = group.nodes.back();
    group.nodes.pop_back();
    if (kind < 10) (other.device == group.device ? other : groups.front()).nodes.push_back(node);
  }
}

// The kind of the first rule that the groups break, in the words of docs/heuristics.md. Empty if they can run.
std::string_view flaw_of(const Problem& problem, const std::vector<Group>& groups) {
  const auto nodes = static_cast<int>(problem.nodes.size());
  const auto is_claimed = [&](int node, int device) {
    return std::ranges::contains(problem.nodes[node].devices, device);
  };
  std::vector<bool> is_given(nodes);
  std::vector<std::vector<int>> units;
  for (const auto& [device, members] : groups) {
    if (device < 0 || device >= std::ssize(problem.devices)) return "unknown device";
    for (const int node : members) {
      if (node < 0 || node >= nodes) return "unknown node";
      if (is_given[node]) return "node given twice";
      if (!is_claimed(node, device)) return "refused node";
      is_given[node] = true;
    }
    if (device != problem.control) units.push_back(members);
  }
  for (int node = 0; node < nodes; ++node) {
    const bool is_steered = is_claimed(node, problem.control);
    if (!is_given[node] && !is_steered && !is_claimed(node, host_position(problem))) return "leftover node";
    if (!is_given[node] || is_steered) units.push_back({node});
  }
  std::vector<bool> has_run(nodes);
  const auto can_run = [&](const std::vector<int>& unit) {
    const auto is_there = [&](int pred) { return has_run[pred] || std::ranges::contains(unit, pred); };
    return std::ranges::all_of(unit,
                               [&](int node) { return std::ranges::all_of(problem.nodes[node].preds, is_there); });
  };
  for (auto next = units.begin(); (next = std::ranges::find_if(units, can_run)) != units.end(); units.erase(next)) {
    for (const int node : *next) has_run[node] = true;
  }
  return units.empty() ? "" : "cycle";
}

// Each node runs once, after those that it reads, and a group stays as it was given.
bool is_faithful(const Problem& problem, std::vector<Group> given, const std::vector<Group>& ordered) {
  std::vector<bool> has_run(problem.nodes.size());
  for (const auto& [device, nodes] : ordered) {
    if (device == problem.control && nodes.size() != 1) return false;
    for (const int node : nodes) {
      const Problem::Node& placed = problem.nodes[node];
      if (has_run[node] || !std::ranges::contains(placed.devices, device) ||
          !std::ranges::all_of(placed.preds, [&](int pred) { return has_run[pred]; }))
        return false;
      has_run[node] = true;
    }
  }
  for (Group& group : given) std::ranges::sort(group.nodes);
  const auto is_kept = [&](const Group& group) {
    return group.nodes.empty() || group.device == problem.control || std::ranges::contains(ordered, group);
  };
  return std::ranges::all_of(given, is_kept) && !std::ranges::contains(has_run, false) &&
         std::ranges::none_of(ordered, [](const Group& group) { return group.nodes.empty(); });
}

}  // namespace

Judgement slips_are_caught(const Evidence& evidence) {
  const Planning& planning = *evidence.planning;
  if (planning.error || !planning.claims.whole_groups.empty() || planning.program.model.main().nodes.empty())
    return std::nullopt;
  const Problem problem = problem_of(evidence, main_graph);
  const std::vector<Group> right = builtin_heuristic("greedy").value()(problem).groups;
  generation::Choices choices(problem.nodes.size(), right.size());
  for (int left = groupings_tried; left > 0; --left) {
    std::vector<Group> groups = right;
    for (int slips = choices.between(1, 4); slips > 0; --slips) slip(problem, groups, choices);
    const std::string_view flaw = flaw_of(problem, groups);
    const Result<std::vector<Group>> ordered = order_groups(problem, groups);
    if (const std::string_view said = ordered ? "" : kind_of(ordered.error().message); said != flaw) {
      return broken("slip misjudged", "the planner finds \"{}\" in a heuristic's answer that has \"{}\"",
                    said.empty() ? "no flaw" : said, flaw.empty() ? "no flaw" : flaw);
    }
    if (ordered && !is_faithful(problem, groups, *ordered))
      return broken("slip misordered",
                    "the planner turns a valid answer of a heuristic into another, or a wrong order");
  }
  return std::nullopt;
}

}  // namespace fakenpu::planner
