#include "analysis/compare/comparator.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <tuple>
#include <utility>

#include "fuzz/shrink/shrinker.h"
#include "fuzz/targets/native.h"
#include "scenarios/format/file.h"
#include "scenarios/outputs/outputs.h"
#include "sim/onnx/read/dry_run.h"

namespace fakenpu::compare {
namespace {

constexpr int hangs_max = 2;

// Has the program answer once beforehand, so that its start is not taken for time to partition.
void warm_up(const Heuristic& heuristic) try {
  heuristic({.devices = {{"npu"}, {host_name, {.compute = 1}}},
             .nodes = {{.op = "Relu", .name = "y", .devices = {0, 1}, .inputs = {0}, .outputs = {1}, .elements = 1}},
             .values = {{.name = "x", .bytes = 4}, {.name = "y", .bytes = 4, .producer = 0, .is_output = true}},
             .has_host_cpu = true});
} catch (const HeuristicFailure&) {
  return;  // only the real problems count
}

void add_up(Summary& summary, std::size_t position, const std::vector<ProblemResult>& results) {
  for (const ProblemResult& result : results) summary.total += *result.plans[position];
  const auto gap = [&](Metric metric, std::optional<double> Optimum::* optimum) -> std::optional<double> {
    double own = 0;
    double best = 0;
    for (const ProblemResult& result : results) {
      if (!(result.optimum.*optimum)) continue;
      own += value_of(metric, *result.plans[position]);
      best += *(result.optimum.*optimum);
    }
    if (best == 0) return std::nullopt;
    return exceeds(own, best) || exceeds(best, own) ? own / best - 1 : 0;
  };
  summary.steps_gap = gap(Metric::steps, &Optimum::steps);
  summary.time_gap = gap(Metric::time, &Optimum::time);
}

// Totals can be compared only if they are over the same problems.
void rank(Comparison& comparison) {
  std::vector<ProblemResult>& results = comparison.results;
  std::vector<Summary>& summaries = comparison.summaries;
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    const auto is_planned = [i](const ProblemResult& result) { return result.plans[i].has_value(); };
    summaries[i].is_ranked = !summaries[i].is_dropped && std::ranges::any_of(results, is_planned);
    if (summaries[i].is_ranked) std::erase_if(results, std::not_fn(is_planned));
  }
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    if (summaries[i].is_ranked) add_up(summaries[i], i, results);
  }
}

}  // namespace

Comparator::Comparator(const std::vector<Subject>& subjects, const std::vector<Metric>& metrics,
                       const Operators& operators, const WorkerOptions& workers)
    : operators_(operators),
      find_optimum_([&operators](const Scenario& scenario) { return find_optimum(scenario, operators); }, workers) {
  for (const Subject& subject : subjects) {
    const auto plan = [own = subject, is_started = false, &operators](const Scenario& scenario) mutable {
      if (own.is_external && !std::exchange(is_started, true)) warm_up(own.heuristic);
      return measure(scenario, own.heuristic, operators);
    };
    heuristics_.push_back({subject.scenario_name, {plan, workers}});
    comparison_.summaries.push_back({.name = subject.name, .is_external = subject.is_external});
  }
  for (std::size_t loser = 0; loser < heuristics_.size(); ++loser) {
    for (std::size_t winner = 0; winner < heuristics_.size(); ++winner) {
      for (const Metric metric : metrics) comparison_.losses.push_back({loser, winner, metric});
    }
  }
}

Result<> Comparator::add(const Scenario& scenario, const std::string& name, double deadline) {
  const std::optional<Result<Optimum>> optimum = find_optimum_(scenario, deadline);
  if (!optimum) return {};
  if (!*optimum) {
    if (comparison_.skipped++ == 0) comparison_.first_skip = fmt::format("{}: {}", name, optimum->error().message);
    return std::unexpected(optimum->error());
  }

  ProblemResult result{**optimum, std::vector<std::optional<Measures>>(heuristics_.size())};
  for (std::size_t i = 0; i < heuristics_.size(); ++i) {
    if (comparison_.summaries[i].is_dropped) continue;
    // A problem that has begun is finished, or a heuristic that hangs would go unnoticed.
    const std::optional<Result<Measures>> plan = heuristics_[i].plan(scenario, never);
    if (!plan) return {};
    if (*plan) result.plans[i] = **plan;
    if (!*plan) note_failure(i, plan->error(), name);
  }
  ++comparison_.problems;
  note_losses(scenario, result);
  comparison_.results.push_back(std::move(result));
  return {};
}

void Comparator::add_generated(const GeneratedProblems& problems, double deadline,
                               const std::function<void(const std::string&)>& on_problem) {
  for (std::uint64_t index = 0; index < problems.count && !is_over(deadline); ++index) {
    const std::string name = fmt::format("{} {}", problems.label, index);
    on_problem(name);
    std::ignore = add(generate(problems.seed, index, problems.options, operators_), name, deadline);
  }
}

void Comparator::note_failure(std::size_t position, const Error& error, const std::string& problem) {
  Summary& summary = comparison_.summaries[position];
  if (summary.invalid_plans++ == 0) summary.first_failure = fmt::format("{}: {}", problem, error.message);
  if (error.status == Status::timeout) summary.is_dropped = ++heuristics_[position].hangs >= hangs_max;
}

void Comparator::note_losses(const Scenario& scenario, const ProblemResult& result) {
  for (Loss& loss : comparison_.losses) {
    if (!result.plans[loss.loser] || !result.plans[loss.winner]) continue;
    const double loser_value = value_of(loss.metric, *result.plans[loss.loser]);
    const double winner_value = value_of(loss.metric, *result.plans[loss.winner]);
    if (!exceeds(loser_value, winner_value)) continue;
    if (loss.problems++ > 0 && loss.scenario.model.nodes.size() <= scenario.model.nodes.size()) continue;
    loss.scenario = scenario;
    loss.loser_value = loser_value;
    loss.winner_value = winner_value;
  }
}

void Comparator::shrink_loss(Loss& loss, double deadline) {
  const auto score = [&](std::size_t position, const Scenario& scenario, double until) -> std::optional<double> {
    const std::optional<Result<Measures>> plan = heuristics_[position].plan(scenario, until);
    if (!plan || !*plan) return std::nullopt;
    return value_of(loss.metric, **plan);
  };
  const auto scores = [&](const Scenario& scenario, double until) -> std::optional<std::pair<double, double>> {
    const std::optional<double> loser = score(loss.loser, scenario, until);
    const std::optional<double> winner = loser ? score(loss.winner, scenario, until) : std::nullopt;
    if (!winner || !exceeds(*loser, *winner)) return std::nullopt;
    return std::pair(*loser, *winner);
  };

  // What a scenario expects was written for another heuristic.
  loss.scenario.expect = {};
  for (Run& run : loss.scenario.runs) run.expect = {};
  loss.scenario.finding.reset();
  const auto still_loses = [&](const Scenario& candidate) { return scores(candidate, deadline).has_value(); };
  const DryRunKernels guarded(operators_);  // a kernel may crash on a malformed candidate
  Shrunk shrunk = shrink(loss.scenario, still_loses, guarded, {.should_stop = [&] { return is_over(deadline); }});
  if (const auto last = scores(shrunk.scenario, never)) {
    loss.scenario = std::move(shrunk.scenario);
    std::tie(loss.loser_value, loss.winner_value) = *last;
  }
  loss.scenario.heuristic = heuristics_[loss.loser].scenario_name;
  loss.scenario.description =
      fmt::format("{} loses to {} on {}, {:g} against {:g}", comparison_.summaries[loss.loser].name,
                  comparison_.summaries[loss.winner].name, name_of(loss.metric), loss.loser_value, loss.winner_value);
}

Comparison Comparator::finish(double shrink_seconds) {
  rank(comparison_);
  std::vector<Loss>& losses = comparison_.losses;
  std::erase_if(losses, [](const Loss& loss) { return loss.problems == 0; });
  const double end = seconds_now() + shrink_seconds;
  for (std::size_t i = 0; i < losses.size(); ++i) {
    const double now = seconds_now();
    shrink_loss(losses[i], now + (end - now) / static_cast<double>(losses.size() - i));
  }
  return std::move(comparison_);
}

std::vector<std::string> find_regressions(const Comparison& comparison, const std::vector<Metric>& metrics,
                                          double percent) {
  std::vector<std::string> regressions;
  const Summary& baseline = comparison.summaries[0];
  if (!baseline.is_ranked) return regressions;
  for (const Summary& summary : comparison.summaries) {
    for (const Metric metric : metrics) {
      const double own = value_of(metric, summary.total);
      const double base = value_of(metric, baseline.total);
      if (!exceeds(own, base * (1 + percent / 100))) continue;
      regressions.push_back(fmt::format("{} is {:.2f}% above {} in {}, past the threshold of {:g}%", summary.name,
                                        100 * (own / base - 1), baseline.name, name_of(metric), percent));
    }
  }
  return regressions;
}

std::optional<std::string> why_nothing_was_compared(const Comparison& comparison) {
  if (comparison.problems == 0)
    return "no problem was compared" + (comparison.first_skip.empty() ? "" : ": " + comparison.first_skip);
  const auto tells_something = [](const Summary& one) {
    return one.invalid_plans > 0 || one.total.offloaded_nodes > 0;
  };
  if (std::ranges::any_of(comparison.summaries, tells_something)) return std::nullopt;
  return "nothing was offloaded: no plan put a node on a device, so no heuristic could win or lose";
}

Result<> save_losses(Comparison& comparison, const std::string& folder) {
  const auto word = [&](std::size_t position) {
    const Summary& summary = comparison.summaries[position];
    std::string name = summary.is_external ? fmt::format("external{}", position + 1) : summary.name;
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
    return name;
  };
  for (Loss& loss : comparison.losses) {
    const std::string name =
        fmt::format("{}_loses_to_{}_on_{}", word(loss.loser), word(loss.winner), name_of(loss.metric));
    const auto write = [&](const std::string& stem) { return save_scenario(loss.scenario, stem + ".yaml"); };
    FAKENPU_LET(stem, save_result(folder, name, write));
    loss.path = stem + ".yaml";
  }
  return {};
}

}  // namespace fakenpu::compare
