#include "analysis/compare/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/compare/columns.h"

namespace fakenpu::compare {
namespace {

// Names come last, since a command can be of any length.
std::string text_table(const Comparison& comparison) {
  std::vector<std::string> lines(comparison.summaries.size() + 1);
  for (const Column& column : columns()) {
    std::vector<std::string> cells{std::string(column.title)};
    for (const Summary& summary : comparison.summaries) cells.push_back(column.cell(summary));
    const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size();
    for (std::size_t i = 0; i < lines.size(); ++i) lines[i] += fmt::format("{:>{}}  ", cells[i], width);
  }
  std::string text = lines[0] + "Heuristic\n";
  for (std::size_t i = 1; i < lines.size(); ++i) text += lines[i] + comparison.summaries[i - 1].name + "\n";
  return text;
}

Json summary_json(const Summary& summary) {
  Json json = Json::object({{"name", summary.name}});
  for (const Column& column : columns()) json.set(column.key, column.of(summary));
  // Counts are integers.
  json.set("invalid_plans", summary.invalid_plans);
  if (summary.is_ranked) json.set("steps", static_cast<std::uint64_t>(summary.total.steps));
  if (summary.invalid_plans > 0) json.set("first_failure", summary.first_failure);
  return json;
}

Json loss_json(const Loss& loss, const Comparison& comparison) {
  return Json::object({{"loser", comparison.summaries[loss.loser].name},
                       {"winner", comparison.summaries[loss.winner].name},
                       {"metric", name_of(loss.metric)},
                       {"problems", loss.problems},
                       {"nodes", loss.scenario.model.nodes.size()},
                       {"loser_value", loss.loser_value},
                       {"winner_value", loss.winner_value},
                       {"scenario", loss.path},
                       {"yaml", loss_text(loss)}});
}

}  // namespace

std::string comparison_text(const Comparison& comparison) {
  std::string text = describe_problems(comparison) + "\n\n" + text_table(comparison);
  for (const Summary& summary : comparison.summaries) {
    if (summary.invalid_plans > 0) text += "\n" + describe_failures(summary) + "\n";
  }
  if (comparison.losses.empty()) return text;

  text += "\n";
  for (const Loss& loss : comparison.losses) {
    text += describe_loss(loss, comparison) + (loss.path ? "\n  " + *loss.path : "") + "\n";
  }
  const std::optional<std::string> first = loss_text(comparison.losses[0]);
  if (first && !comparison.losses[0].path) text += "\nThe first of these (--out DIR saves them all):\n\n" + *first;
  return text;
}

Json comparison_json(const Comparison& comparison) {
  Json heuristics = Json::array();
  for (const Summary& summary : comparison.summaries) heuristics.push(summary_json(summary));
  Json losses = Json::array();
  for (const Loss& loss : comparison.losses) losses.push(loss_json(loss, comparison));
  return Json::object({{"problems", comparison.problems},
                       {"compared", comparison.results.size()},
                       {"skipped", comparison.skipped},
                       {"heuristics", std::move(heuristics)},
                       {"losses", std::move(losses)}});
}

}  // namespace fakenpu::compare
