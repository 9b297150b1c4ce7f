#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/compare/measure.h"
#include "sim/base/enum_names.h"

namespace fakenpu::compare {

// What a heuristic can lose on.
enum class Metric : std::uint8_t { steps, time };

constexpr auto enum_names(Metric) { return std::to_array<std::string_view>({"steps", "time"}); }

inline double value_of(Metric metric, const Measures& measures) {
  return metric == Metric::steps ? measures.steps : measures.time;
}

// Sums of the same costs in another order differ in their last bits, which is no loss.
inline bool exceeds(double value, double limit) { return value > limit * (1 + 1e-9); }

// One problem.
struct ProblemResult {
  Optimum optimum;
  std::vector<std::optional<Measures>> plans;  // per heuristic; nothing if it gave no valid one
};

struct Summary {
  std::string name;
  bool is_external = false;
  std::uint64_t invalid_plans = 0;  // crashes and hangs too
  std::string first_failure;
  bool is_dropped = false;  // it hung too often, and was asked no more

  // The rest is over the problems that every ranked heuristic planned.
  bool is_ranked = false;  // it was not dropped, and gave some valid plan
  Measures total;
  std::optional<double> steps_gap;  // above the optimum, as a fraction, on the problems where that is known
  std::optional<double> time_gap;

  double offloaded_share() const { return total.nodes > 0 ? total.offloaded_nodes / total.nodes : 0; }
  double offloaded_work_share() const { return total.work > 0 ? total.offloaded_work / total.work : 0; }
};

// The problems on which one heuristic does worse than another, and the smallest of them.
struct Loss {
  std::size_t loser = 0;
  std::size_t winner = 0;
  Metric metric = Metric::steps;
  std::uint64_t problems = 0;
  Scenario scenario;
  double loser_value = 0;
  double winner_value = 0;
  std::optional<std::string> path;  // once it is saved
};

struct Comparison {
  std::uint64_t problems = 0;
  std::uint64_t skipped = 0;           // no heuristic could plan them; not among `problems`
  std::string first_skip;              // its name and the reason
  std::vector<ProblemResult> results;  // the problems that every ranked heuristic planned
  std::vector<Summary> summaries;
  std::vector<Loss> losses;
};

}  // namespace fakenpu::compare
