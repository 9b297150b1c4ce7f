#include "analysis/compare/columns.h"

#include <fmt/format.h>

#include "scenarios/format/file.h"
#include "support/text/words.h"

namespace fakenpu::compare {
namespace {

using Figure = std::optional<double>;

std::string write_amount(double value) {
  return value < 1e9 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}
std::string write_time(double value) { return value < 1000 ? fmt::format("{:.4g}", value) : write_amount(value); }
std::string write_share(double value) { return fmt::format("{:.1f}%", 100 * value); }
std::string write_gap(double value) { return fmt::format("{:+.1f}%", 100 * value); }
std::string write_seconds(double value) {
  return value < 1 ? fmt::format("{:.3g} ms", 1e3 * value) : fmt::format("{:.3g} s", value);
}

}  // namespace

std::optional<double> Column::of(const Summary& summary) const {
  return summary.is_ranked || !needs_rank ? value(summary) : std::nullopt;
}

std::string Column::cell(const Summary& summary) const { return of(summary).transform(write).value_or("-"); }

std::span<const Column> columns() {
  static const auto all = std::to_array<Column>({
      {"invalid_plans", "Invalid", "Rejected plans, crashes and hangs",
       [](const Summary& s) -> Figure { return s.invalid_plans; }, write_amount, false},
      {"steps", "Steps", "On all devices, the host CPU too", [](const Summary& s) -> Figure { return s.total.steps; },
       write_amount},
      {"steps_gap", "Steps gap", "Against the fewest with each node on its first device",
       [](const Summary& s) { return s.steps_gap; }, write_gap},
      {"offloaded_share", "Offloaded", "Nodes that are not on the host CPU",
       [](const Summary& s) -> Figure { return s.offloaded_share(); }, write_share},
      {"offloaded_work_share", "Of work", "Arithmetic that is not on the host CPU",
       [](const Summary& s) -> Figure { return s.offloaded_work_share(); }, write_share},
      {"bytes_moved", "Bytes moved", "Into and out of offloaded steps",
       [](const Summary& s) -> Figure { return s.total.bytes_moved; }, write_amount},
      {"simulated_time", "Time", "Simulated: compute, launch and transfer",
       [](const Summary& s) -> Figure { return s.total.time; }, write_time},
      {"time_gap", "Time gap", "Against the optimum, on the small problems",
       [](const Summary& s) { return s.time_gap; }, write_gap},
      {"partition_seconds", "Partitioning", "Real time inside the heuristic",
       [](const Summary& s) -> Figure { return s.total.partition_seconds; }, write_seconds},
  });
  return all;
}

std::string describe_loss(const Loss& loss, const Comparison& comparison) {
  return fmt::format("{} loses to {} on {} in {}; shrunk to {}, {:g} against {:g}",
                     comparison.summaries[loss.loser].name, comparison.summaries[loss.winner].name,
                     name_of(loss.metric), counted(loss.problems, "problem"),
                     counted(loss.scenario.model.nodes.size(), "node"), loss.loser_value, loss.winner_value);
}

std::string describe_problems(const Comparison& comparison) {
  std::string text = counted(comparison.problems, "problem");
  if (comparison.skipped > 0) text += fmt::format(", besides {} that cannot be planned at all", comparison.skipped);
  if (comparison.results.size() < comparison.problems) {
    text += fmt::format("; totals are over the {} on which the plans were all valid", comparison.results.size());
  }
  return text;
}

std::string describe_failures(const Summary& summary) {
  if (summary.invalid_plans == 0) return {};
  return fmt::format("{} gave no valid plan for {}{}. The first was {}", summary.name,
                     counted(summary.invalid_plans, "problem"),
                     summary.is_dropped ? ", and was left out after it hung again" : "", summary.first_failure);
}

std::optional<std::string> loss_text(const Loss& loss) {
  constexpr std::size_t nodes_max = 200;
  constexpr std::size_t bytes_max = 50'000;
  if (loss.scenario.model.nodes.size() > nodes_max) return std::nullopt;
  Result<std::string> text = to_yaml(loss.scenario);
  if (!text || text->size() > bytes_max) return std::nullopt;
  return std::move(*text);
}

}  // namespace fakenpu::compare
