#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/compare/columns.h"
#include "analysis/compare/report.h"
#include "support/text/escape.h"

namespace fakenpu::compare {
namespace {

constexpr std::string_view head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Heuristics compared</title>
<style>
  :root { color-scheme: light dark; --rule: #8885; }
  body { font: 15px/1.45 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
  .scroll, pre { overflow-x: auto; }
  table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
  th, td { padding: .35rem .6rem; border-bottom: 1px solid var(--rule); text-align: right; white-space: nowrap; }
  th:first-child { text-align: left; white-space: normal; }
  .key { display: inline-block; width: .75em; height: .75em; margin-right: .45em; border-radius: 2px; }
  .plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)); gap: 1.5rem 2rem; }
  figure { margin: 0; }
  small { display: block; opacity: .7; }
  svg { width: 100%; font-size: 12px; fill: currentColor; }
  line { stroke: var(--rule); }
  pre { background: #8881; padding: .75rem; }
  summary { cursor: pointer; padding: .2rem 0; }
</style>
<h1>Heuristics compared</h1>
)";

// Okabe and Ito's palette, which holds up under colour blindness.
std::string_view colour(std::size_t position) {
  static constexpr auto colours =
      std::to_array<std::string_view>({"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999"});
  return colours[position % colours.size()];
}

std::string html_table(const Comparison& comparison) {
  std::string html = "<div class=\"scroll\"><table>\n<tr><th>Heuristic";
  for (const Column& column : columns()) html += fmt::format("<th title=\"{}\">{}", column.meaning, column.title);
  for (std::size_t i = 0; i < comparison.summaries.size(); ++i) {
    const Summary& summary = comparison.summaries[i];
    html += fmt::format("\n<tr><th><span class=\"key\" style=\"background: {}\"></span>{}", colour(i),
                        escape_markup(summary.name));
    for (const Column& column : columns()) html += "<td>" + column.cell(summary);
  }
  return html + "\n</table></div>\n";
}

std::string figure(std::string_view title, std::string_view meaning, std::size_t height, const std::string& marks) {
  return fmt::format(
      "<figure><figcaption><b>{0}</b><small>{1}</small></figcaption>\n"
      "<svg viewBox=\"0 0 320 {2}\" role=\"img\" aria-label=\"{0}\">\n{3}</svg></figure>\n",
      title, meaning, height, marks);
}

std::string bar_plot(const Comparison& comparison, const Column& column) {
  constexpr std::size_t row_height = 34;
  constexpr double width = 245;
  double low = 0;
  double high = 0;
  for (const Summary& summary : comparison.summaries) {
    low = std::min(low, column.of(summary).value_or(0));
    high = std::max(high, column.of(summary).value_or(0));
  }
  if (low == high) return {};
  const auto x = [&](double value) { return 1 + width * (value - low) / (high - low); };

  std::string marks;
  for (std::size_t i = 0; i < comparison.summaries.size(); ++i) {
    const Summary& summary = comparison.summaries[i];
    const double end = x(column.of(summary).value_or(0));
    const std::size_t top = i * row_height + 19;
    marks += fmt::format("<text x=\"1\" y=\"{}\">{}</text>", top - 4, escape_markup(summary.name));
    marks += fmt::format("<rect x=\"{:.1f}\" y=\"{}\" width=\"{:.1f}\" height=\"13\" fill=\"{}\"/>",
                         std::min(end, x(0)), top, std::max(1.0, std::abs(end - x(0))), colour(i));
    marks +=
        fmt::format("<text x=\"{:.1f}\" y=\"{}\">{}</text>\n", std::max(end, x(0)) + 6, top + 11, column.cell(summary));
  }
  return figure(column.title, column.meaning, comparison.summaries.size() * row_height + 2, marks);
}

// Problems of about one size, added up for each heuristic.
struct Bin {
  double problems = 0;
  std::vector<Measures> totals;
};

std::vector<Bin> bins_by_size(const Comparison& comparison, std::size_t ranked) {
  constexpr double bins = 12;
  double nodes_max = 1;
  for (const ProblemResult& result : comparison.results) nodes_max = std::max(nodes_max, result.plans[ranked]->nodes);
  std::map<double, Bin> by_size;
  for (const ProblemResult& result : comparison.results) {
    Bin& bin = by_size[std::ceil(bins * result.plans[ranked]->nodes / nodes_max)];
    ++bin.problems;
    bin.totals.resize(result.plans.size());
    for (std::size_t i = 0; i < result.plans.size(); ++i) bin.totals[i] += result.plans[i].value_or(Measures());
  }
  std::vector<Bin> ordered;
  for (auto& [size, bin] : by_size) ordered.push_back(std::move(bin));
  return ordered;
}

std::string axis_label(double value) {
  return value >= 100 && value < 1e6 ? fmt::format("{:.0f}", value) : fmt::format("{:.2g}", value);
}

std::string growth_plot(const Comparison& comparison, Metric metric) {
  const std::vector<Summary>& summaries = comparison.summaries;
  const std::size_t ranked = std::ranges::find_if(summaries, &Summary::is_ranked) - summaries.begin();
  if (ranked == summaries.size()) return {};
  const std::vector<Bin> bins = bins_by_size(comparison, ranked);
  const auto nodes = [&](const Bin& bin) { return bin.totals[ranked].nodes / bin.problems; };
  double high = 0;
  for (const Bin& bin : bins) {
    for (const Measures& total : bin.totals) high = std::max(high, value_of(metric, total) / bin.problems);
  }
  if (bins.size() < 2 || high == 0) return {};

  std::string marks = fmt::format(
      "<line x1=\"50\" y1=\"12\" x2=\"310\" y2=\"12\"/><line x1=\"50\" y1=\"142\" x2=\"310\" y2=\"142\"/>"
      "<text x=\"50\" y=\"158\">0</text><g text-anchor=\"end\"><text x=\"45\" y=\"16\">{}</text>"
      "<text x=\"45\" y=\"146\">0</text><text x=\"310\" y=\"158\">{:.0f} nodes</text></g>\n",
      axis_label(high), nodes(bins.back()));
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    if (!summaries[i].is_ranked) continue;
    // Each is thinner than the one before, so that lines which coincide all show.
    marks += fmt::format("<polyline fill=\"none\" stroke=\"{}\" stroke-width=\"{:.1f}\" points=\"", colour(i),
                         5 / (1 + 0.9 * static_cast<double>(i)));
    for (const Bin& bin : bins) {
      marks += fmt::format("{:.1f},{:.1f} ", 50 + 260 * nodes(bin) / nodes(bins.back()),
                           142 - 130 * value_of(metric, bin.totals[i]) / bin.problems / high);
    }
    marks += fmt::format("\"><title>{}</title></polyline>\n", escape_markup(summaries[i].name));
  }
  return figure(metric == Metric::steps ? "Steps by size" : "Time by size", "Mean per problem", 162, marks);
}

}  // namespace

std::string comparison_html(const Comparison& comparison) {
  std::string html = fmt::format("{}<p>{}.</p>\n{}", head, describe_problems(comparison), html_table(comparison));
  for (const Summary& summary : comparison.summaries) {
    if (summary.invalid_plans > 0) html += "<pre>" + escape_markup(describe_failures(summary)) + "</pre>\n";
  }

  html += "<h2>Plots</h2>\n<div class=\"plots\">\n";
  for (const Column& column : columns()) html += bar_plot(comparison, column);
  html += growth_plot(comparison, Metric::steps) + growth_plot(comparison, Metric::time) + "</div>\n";

  if (!comparison.losses.empty()) html += "<h2>Smallest losses</h2>\n";
  for (const Loss& loss : comparison.losses) {
    const std::string text = loss_text(loss).value_or(loss.path.value_or("Too large to show. --out DIR saves it."));
    html += fmt::format("<details><summary>{}</summary><pre>{}</pre></details>\n",
                        escape_markup(describe_loss(loss, comparison)), escape_markup(text));
  }
  return html + "</html>\n";
}

}  // namespace fakenpu::compare
