#include "fuzz/heuristics/oracle/optimum.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fuzz/heuristics/oracle/random_problem.h"
#include "sim/partition/heuristics/builtin.h"
#include "sim/partition/heuristics/min_cut.h"
#include "sim/partition/ordering.h"

namespace fakenpu {
namespace {

// As the planner would run it. Throws if the planner rejects it.
Schedule planned(const Problem& problem, const Grouping& grouping) {
  return schedule_of(problem, order_groups(problem, grouping.groups).value());
}

StepCount steps_of(const Problem& problem, const Heuristic& heuristic) {
  return count_steps(problem, planned(problem, heuristic(problem)));
}

double cost_of(const Problem& problem, const Heuristic& heuristic) {
  return total_cost(problem, planned(problem, heuristic(problem)));
}

Grouping all_on_the_host(const Problem& /*problem*/) { return {}; }

// x -> 0 -> 1 -> ..., each value 10 elements and 40 bytes. The accelerator claims the nodes that are marked 'a'.
Problem chain(std::string_view claims, Cost cost) {
  Problem problem{.devices = {{"npu", cost}, {"cpu", {.compute = 1}}}, .values = {{.bytes = 40}}, .has_host_cpu = true};
  for (int i = 0; i < std::ssize(claims); ++i) {
    problem.nodes.push_back({.devices = {1}, .inputs = {i}, .outputs = {i + 1}, .elements = 10});
    if (claims[i] == 'a') problem.nodes.back().devices = {0, 1};
    if (i > 0) problem.nodes.back().preds = {i - 1};
    problem.values.push_back({.bytes = 40, .producer = i, .is_output = i + 1 == std::ssize(claims)});
  }
  return problem;
}

TEST(Optimum, MatchesAWorkedExample) {
  const Problem problem = chain("a.aaaa", {.compute = 0.1, .launch = 5, .per_byte = 0.1});
  EXPECT_EQ(optimal_steps(problem), (StepCount{3, 2}));
  // Alone, the first node would take 5 + 1 + 8 against 10 on the host. The last four take 5 + 4 + 8.
  EXPECT_DOUBLE_EQ(optimal_cost(problem).value(), 20 + 17);
  EXPECT_EQ(group_by_cost(problem).groups, (std::vector<Group>{{1, {0, 1}}, {0, {2, 3, 4, 5}}}));
  EXPECT_DOUBLE_EQ(cost_of(problem, group_in_fewest_steps), 14 + 10 + 17);
}

TEST(Optimum, GivesUpOnLargeProblems) {
  const Problem problem = random_problem({.nodes = 20'000, .accelerators = 3}, 1);
  EXPECT_FALSE(optimal_cost(problem));
  EXPECT_FALSE(optimal_steps(problem));
}

TEST(FewestSteps, IsOptimalForOneAccelerator) {
  for (int seed = 0; seed < 2000; ++seed) {
    const Problem problem = random_problem({.nodes = 1 + seed % 40, .reach = 2 + seed % 23}, seed);
    ASSERT_EQ(steps_of(problem, group_in_fewest_steps), optimal_steps(problem)) << "seed " << seed;
  }
}

TEST(FewestSteps, IsOptimalForOneAcceleratorAroundSteeredNodes) {
  for (int seed = 0; seed < 1000; ++seed) {
    const Problem problem = random_problem({.nodes = 1 + seed % 30, .percent_steered = 20}, seed);
    ASSERT_EQ(steps_of(problem, group_in_fewest_steps), optimal_steps(problem)) << "seed " << seed;
  }
}

TEST(FewestSteps, IsWithinOnePercentForThreeAccelerators) {
  for (const int reach : {8, 40}) {
    int optimum = 0;
    int fewest = 0;
    int greedy = 0;
    for (int seed = 0; seed < 200; ++seed) {
      const Problem problem = random_problem({.nodes = 40, .accelerators = 3, .reach = reach}, seed);
      optimum += optimal_steps(problem).value().total;
      fewest += steps_of(problem, group_in_fewest_steps).total;
      greedy += steps_of(problem, group_greedily).total;
    }
    EXPECT_GE(fewest, optimum);
    EXPECT_LE(fewest, 1.01 * optimum);
    EXPECT_GT(greedy, 1.2 * optimum);
  }
}

TEST(Builtins, KeepThePromiseToOffload) {
  for (int seed = 0; seed < 300; ++seed) {
    const Problem problem = random_problem(
        {.nodes = 1 + seed, .accelerators = 1 + seed % 4, .percent_steered = 5, .has_costs = true}, seed);
    for (const Grouping& grouping : {group_greedily(problem), group_in_fewest_steps(problem)}) {
      ASSERT_TRUE(grouping.offloads_all);
      ASSERT_EQ(placement_of(planned(problem, grouping)), first_devices(problem)) << "seed " << seed;
    }
  }
}

TEST(Builtins, TakeAnEmptyProblemAndALongChain) {
  std::string claims;
  for (int i = 0; i < 20'000; ++i) claims += "aaa.";
  const Problem long_chain = chain(claims, {.launch = 1, .per_byte = 0.01});
  for (const std::string_view name : builtin_heuristic_names) {
    EXPECT_THAT(builtin_heuristic(name).value()(chain("", {.launch = 1})).groups, testing::IsEmpty());
    EXPECT_EQ(steps_of(long_chain, *builtin_heuristic(name)), (StepCount{40'000, 20'000})) << name;
  }
}

TEST(Builtins, AreListedWhenANameIsUnknown) {
  EXPECT_THAT(builtin_heuristic("gredy").error().message, testing::HasSubstr("did you mean \"greedy\""));
}

TEST(Cost, IsNeverWorseThanTheHostOrTheFewestSteps) {
  for (int seed = 0; seed < 400; ++seed) {
    const Problem problem = random_problem({.nodes = seed % 100 == 0 ? 5000 : 1 + seed % 50,
                                            .accelerators = 1 + seed % 3,
                                            .percent_steered = seed % 7 == 0 ? 10 : 0,
                                            .has_costs = true},
                                           seed);
    const double cost = cost_of(problem, group_by_cost);
    ASSERT_LE(cost, cost_of(problem, all_on_the_host) * (1 + 1e-12)) << "seed " << seed;
    ASSERT_LE(cost, cost_of(problem, group_in_fewest_steps) * (1 + 1e-12)) << "seed " << seed;
  }
}

TEST(Cost, MovesWholeStepsOfAHugeGraph) {
  std::string claims;
  for (int i = 0; i < 40'000; ++i) claims += "a.aaaa.";
  // As in the worked example: a lone node stays on the host, and four together leave it.
  EXPECT_NEAR(cost_of(chain(claims, {.compute = 0.1, .launch = 5, .per_byte = 0.1}), group_by_cost), 40'000 * 47, 1);
}

TEST(Cost, IsWithinOnePercentOfTheOptimumInTotal) {
  double optimum = 0;
  double found = 0;
  for (int seed = 0; seed < 500; ++seed) {
    const Problem problem = random_problem({.nodes = 10, .accelerators = 1 + seed % 3, .has_costs = true}, seed);
    const double best = optimal_cost(problem).value();
    const double cost = cost_of(problem, group_by_cost);
    ASSERT_GE(cost, best * (1 - 1e-12)) << "seed " << seed;
    optimum += best;
    found += cost;
  }
  EXPECT_LE(found, 1.01 * optimum);
}

// With all of a device's nodes as one free step, `total_cost` is the very sum that a cut minimises.
TEST(MinCut, IsExactForTwoDevices) {
  for (int seed = 0; seed < 200; ++seed) {
    Problem problem = random_problem({.nodes = 8, .has_costs = true}, seed);
    problem.devices[0].cost.launch = 0;
    problem.devices[1].cost.per_byte = 0.05 * (seed % 2);
    double best = 1e30;
    for (unsigned choice = 0; choice < 256; ++choice) {
      Placement placement = first_devices(problem);
      for (int node = 0; node < 8; ++node) placement[node] |= static_cast<int>(choice >> node & 1);
      best = std::min(best, total_cost(problem, {placement, {0, 1}}));
    }
    ASSERT_NEAR(total_cost(problem, {cut_placement(problem, first_devices(problem)), {0, 1}}), best, 1e-9) << seed;
  }
}

}  // namespace
}  // namespace fakenpu
