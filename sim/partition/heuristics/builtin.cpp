#include "sim/partition/heuristics/builtin.h"

#include "sim/base/fail.h"
#include "sim/base/text.h"
#include "sim/partition/heuristics/cost.h"
#include "sim/partition/heuristics/sweep.h"

namespace fakenpu {

Grouping group_greedily(const Problem& problem) {
  return {groups_of(Sweeper(problem).last_device_first(first_devices(problem))), true};
}

Grouping group_in_fewest_steps(const Problem& problem) {
  return {groups_of(Sweeper(problem).fewest_steps(first_devices(problem))), true};
}

Grouping group_by_cost(const Problem& problem) { return groups_of(cheapest_schedule(problem)); }

Result<Heuristic> builtin_heuristic(std::string_view name) {
  if (name == "fewest-steps") return group_in_fewest_steps;
  if (name == "greedy") return group_greedily;
  if (name == "cost") return group_by_cost;
  return fail(Status::invalid_input, "unknown heuristic \"{}\"{}; the built-in ones are fewest-steps, greedy and cost",
              name, did_you_mean(name, builtin_heuristic_names));
}

}  // namespace fakenpu
