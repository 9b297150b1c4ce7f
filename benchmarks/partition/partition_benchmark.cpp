// How good and how fast the built-in heuristics are. With TORCH_HEURISTIC set to a command, such as
// examples/torch_fx/partition, it also times that program against `fewest-steps`.
#include <benchmark/benchmark.h>

#include <chrono>
#include <cstdlib>

#include "fuzz/heuristics/external.h"
#include "fuzz/heuristics/oracle/optimum.h"
#include "fuzz/heuristics/oracle/random_problem.h"
#include "sim/partition/heuristics/builtin.h"
#include "sim/partition/ordering.h"

namespace fakenpu {
namespace {

constexpr int local = 8;
constexpr int wide = 1 << 30;

Schedule planned(const Problem& problem, const Heuristic& heuristic) {
  return schedule_of(problem, order_groups(problem, heuristic(problem).groups).value());
}

void steps_above_optimum(benchmark::State& state, int reach) {
  double optimum = 0;
  double fewest = 0;
  double greedy = 0;
  std::uint64_t seed = 0;
  for (auto _ : state) {
    const Problem problem = random_problem({.nodes = 40, .accelerators = 3, .reach = reach}, seed++);
    optimum += optimal_steps(problem).value().total;
    fewest += count_steps(problem, planned(problem, group_in_fewest_steps)).total;
    greedy += count_steps(problem, planned(problem, group_greedily)).total;
  }
  state.counters["fewest_steps_percent"] = 100 * (fewest / optimum - 1);
  state.counters["greedy_percent"] = 100 * (greedy / optimum - 1);
}
BENCHMARK_CAPTURE(steps_above_optimum, local, local)->Iterations(2000);
BENCHMARK_CAPTURE(steps_above_optimum, wide, wide)->Iterations(2000);

void cost_above_optimum(benchmark::State& state) {
  double optimum = 0;
  double cost = 0;
  double fewest = 0;
  std::uint64_t seed = 0;
  for (auto _ : state) {
    const auto accelerators = static_cast<int>(state.range());
    const Problem problem = random_problem({.nodes = 12, .accelerators = accelerators, .has_costs = true}, seed++);
    optimum += optimal_cost(problem).value();
    cost += total_cost(problem, planned(problem, group_by_cost));
    fewest += total_cost(problem, planned(problem, group_in_fewest_steps));
  }
  state.counters["cost_percent"] = 100 * (cost / optimum - 1);
  state.counters["fewest_steps_percent"] = 100 * (fewest / optimum - 1);
}
BENCHMARK(cost_above_optimum)->ArgName("accelerators")->Arg(1)->Arg(3)->Iterations(1000);

// Small problems take turns, so that the processor cannot learn one's branches.
void partition(benchmark::State& state, Grouping (*heuristic)(const Problem&), int reach) {
  const ProblemForm form{.nodes = static_cast<int>(state.range(0)),
                         .accelerators = static_cast<int>(state.range(1)),
                         .reach = reach,
                         .has_costs = heuristic == group_by_cost};
  std::vector<Problem> problems;
  for (int seed = 0; seed < (form.nodes < 100 ? 500 : 1); ++seed) problems.push_back(random_problem(form, seed));
  std::size_t turn = 0;
  for (auto _ : state) benchmark::DoNotOptimize(heuristic(problems[turn++ % problems.size()]));
}

void sizes(benchmark::Benchmark* family) {
  family->ArgNames({"nodes", "accelerators"})->ArgsProduct({{20, 1'000'000}, {1, 3}})->Unit(benchmark::kMicrosecond);
}
BENCHMARK_CAPTURE(partition, greedy_local, group_greedily, local)->Apply(sizes);
BENCHMARK_CAPTURE(partition, fewest_steps_chain, group_in_fewest_steps, 1)->Apply(sizes);
BENCHMARK_CAPTURE(partition, fewest_steps_local, group_in_fewest_steps, local)->Apply(sizes);
BENCHMARK_CAPTURE(partition, fewest_steps_wide, group_in_fewest_steps, wide)->Apply(sizes);
BENCHMARK_CAPTURE(partition, cost_local, group_by_cost, local)->Apply(sizes);
BENCHMARK_CAPTURE(partition, cost_wide, group_by_cost, wide)->Apply(sizes);

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// The program's start is left out. Its time includes the JSON and the FX graph, which `overhead_seconds` measures on
// the same problem with one node to offload, and which the ratio leaves out too.
void against_pytorch(benchmark::State& state) {
  const char* command = std::getenv("TORCH_HEURISTIC");
  if (command == nullptr) return state.SkipWithMessage("TORCH_HEURISTIC is not set");
  const Heuristic torch = external_heuristic(command);
  torch(random_problem({}, 0));
  const Problem problem = random_problem({.nodes = 10'000, .reach = wide}, 0);
  Problem one_claimed = problem;
  for (std::size_t i = 1; i < problem.nodes.size(); ++i) one_claimed.nodes[i].devices = {1};
  one_claimed.nodes[0].devices = {0, 1};

  const auto seconds_of = [](const Heuristic& heuristic, const Problem& posed, int repeats) {
    const double start = seconds_now();
    for (int i = 0; i < repeats; ++i) benchmark::DoNotOptimize(heuristic(posed));
    return (seconds_now() - start) / repeats;
  };
  for (auto _ : state) {
    const double theirs = seconds_of(torch, problem, 1);
    const double overhead = seconds_of(torch, one_claimed, 1);
    const double ours = seconds_of(group_in_fewest_steps, problem, 1000);
    state.counters = {{"pytorch_seconds", theirs},
                      {"overhead_seconds", overhead},
                      {"fewest_steps_seconds", ours},
                      {"ratio", (theirs - overhead) / ours}};
  }
}
BENCHMARK(against_pytorch)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace fakenpu

BENCHMARK_MAIN();
