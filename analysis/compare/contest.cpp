#include "analysis/compare/contest.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "fuzz/shrink/shrinker.h"

namespace fakenpu {
namespace {

constexpr int hangs_max = 2;

void add_up(Standing& standing, std::size_t player, const std::vector<Round>& rounds) {
  for (const Round& round : rounds) standing.total += *round.plans[player];
  const auto gap = [&](Metric metric, std::optional<double> Optimum::* optimum) -> std::optional<double> {
    double own = 0;
    double best = 0;
    for (const Round& round : rounds) {
      if (!(round.optimum.*optimum)) continue;
      own += value_of(metric, *round.plans[player]);
      best += *(round.optimum.*optimum);
    }
    if (best == 0) return std::nullopt;
    return exceeds(own, best) || exceeds(best, own) ? own / best - 1 : 0;
  };
  standing.steps_gap = gap(Metric::steps, &Optimum::steps);
  standing.time_gap = gap(Metric::time, &Optimum::time);
}

// Totals can be compared only if they are over the same problems.
void rank(Comparison& comparison) {
  std::vector<Round>& rounds = comparison.rounds;
  std::vector<Standing>& standings = comparison.standings;
  for (std::size_t i = 0; i < standings.size(); ++i) {
    const auto is_planned = [i](const Round& round) { return round.plans[i].has_value(); };
    standings[i].is_ranked = !standings[i].retired && std::ranges::any_of(rounds, is_planned);
    if (standings[i].is_ranked) std::erase_if(rounds, std::not_fn(is_planned));
  }
  for (std::size_t i = 0; i < standings.size(); ++i) {
    if (standings[i].is_ranked) add_up(standings[i], i, rounds);
  }
}

}  // namespace

Contest::Contest(const std::vector<Contender>& contenders, const std::vector<Metric>& metrics,
                 const Operators& operators, const WorkerOptions& workers)
    : operators_(operators),
      referee_([&operators](const Scenario& scenario) { return find_optimum(scenario, operators); }, workers) {
  for (const Contender& contender : contenders) {
    const auto plan = [own = contender, &operators](const Scenario& scenario) mutable {
      if (own.warm_up) std::exchange(own.warm_up, nullptr)();
      return measure(scenario, own.heuristic, operators);
    };
    players_.push_back({contender.scenario_name, {plan, workers}});
    comparison_.standings.push_back({.name = contender.name});
  }
  for (std::size_t loser = 0; loser < players_.size(); ++loser) {
    for (std::size_t winner = 0; winner < players_.size(); ++winner) {
      for (const Metric metric : metrics) comparison_.losses.push_back({loser, winner, metric});
    }
  }
}

Result<> Contest::play(const Scenario& scenario, const std::string& name, double deadline) {
  const std::optional<Result<Optimum>> optimum = referee_(scenario, deadline);
  if (!optimum) return {};
  if (!*optimum) {
    ++comparison_.skipped;
    return std::unexpected(optimum->error());
  }

  Round round{**optimum, std::vector<std::optional<Measures>>(players_.size())};
  for (std::size_t i = 0; i < players_.size(); ++i) {
    if (comparison_.standings[i].retired) continue;
    // A problem that has begun is played out, or a heuristic that hangs would go unnoticed.
    const std::optional<Result<Measures>> plan = players_[i].plan(scenario, never);
    if (!plan) return {};
    if (*plan) round.plans[i] = **plan;
    if (!*plan) note_failure(i, plan->error(), name);
  }
  ++comparison_.problems;
  note_losses(scenario, round);
  comparison_.rounds.push_back(std::move(round));
  return {};
}

void Contest::note_failure(std::size_t player, const Error& error, const std::string& problem) {
  Standing& standing = comparison_.standings[player];
  if (standing.invalid_plans++ == 0) standing.first_failure = fmt::format("{}: {}", problem, error.message);
  if (error.status == Status::timeout) standing.retired = ++players_[player].hangs >= hangs_max;
}

void Contest::note_losses(const Scenario& scenario, const Round& round) {
  for (Loss& loss : comparison_.losses) {
    if (!round.plans[loss.loser] || !round.plans[loss.winner]) continue;
    const double loser_value = value_of(loss.metric, *round.plans[loss.loser]);
    const double winner_value = value_of(loss.metric, *round.plans[loss.winner]);
    if (!exceeds(loser_value, winner_value)) continue;
    if (loss.problems++ > 0 && loss.scenario.model.nodes.size() <= scenario.model.nodes.size()) continue;
    loss.scenario = scenario;
    loss.loser_value = loser_value;
    loss.winner_value = winner_value;
  }
}

void Contest::shrink_loss(Loss& loss, double deadline) {
  const auto score = [&](std::size_t player, const Scenario& scenario, double until) -> std::optional<double> {
    const std::optional<Result<Measures>> plan = players_[player].plan(scenario, until);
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
  Shrunk shrunk = shrink(loss.scenario, still_loses, operators_, {.should_stop = [&] { return is_over(deadline); }});
  if (const auto last = scores(shrunk.scenario, never)) {
    loss.scenario = std::move(shrunk.scenario);
    std::tie(loss.loser_value, loss.winner_value) = *last;
  }
  loss.scenario.heuristic = players_[loss.loser].scenario_name;
  loss.scenario.description =
      fmt::format("{} loses to {} on {}, {:g} against {:g}", comparison_.standings[loss.loser].name,
                  comparison_.standings[loss.winner].name, name_of(loss.metric), loss.loser_value, loss.winner_value);
}

Comparison Contest::finish(double shrink_seconds) {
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

}  // namespace fakenpu
