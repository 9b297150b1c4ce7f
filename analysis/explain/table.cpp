#include "analysis/explain/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/explain/markup.h"
#include "analysis/explain/reports.h"
#include "analysis/explain/wording.h"
#include "sim/base/enum_names.h"
#include "sim/base/text.h"
#include "sim/graph/work.h"

namespace fakenpu::explainer {
namespace {

using Cells = std::array<std::string, 7>;

constexpr std::string_view table_legend =
    "Nodes and work are the shares offloaded. Time is against the CPU alone, by the profile's costs.";
constexpr std::string_view optimised_mark = "* The graph is as ONNX Runtime's first level of optimisation leaves it.";

std::string heaviest_cause(const Explanation& explanation) {
  const Program& program = explanation.planning->program;
  const auto work_behind = [&](const Explanation::Cause& cause) {
    double work = 0;
    for (const std::size_t node : cause.nodes) {
      if (const NodeId id = explanation.nodes[node].id) work += work_of(program.model, program.facts, id);
    }
    return work;
  };
  const auto heaviest = std::ranges::max_element(explanation.causes, {}, work_behind);
  return heaviest != explanation.causes.end() ? heaviest->summary : "";
}

Cells cells_of(const Row& row) {
  const std::string device = row.device + (row.is_optimised ? " *" : "");
  if (row.error)
    return {row.model, device, "", "", "", "", fmt::format("{}: {}", name_of(row.error->status), row.error->message)};
  return {row.model,
          device,
          fmt::to_string(row.figures.steps),
          percent_text(row.figures.node_percent()),
          percent_text(row.figures.work_percent()),
          time_text(row.figures),
          row.cause};
}

bool has_optimised(std::span<const Row> rows) { return std::ranges::any_of(rows, &Row::is_optimised); }

}  // namespace

Row make_row(std::string model, std::string device, const Explanation& explanation, std::vector<std::string> missed) {
  return {.model = std::move(model),
          .device = std::move(device),
          .error = explanation.error,
          .figures = explanation.figures,
          .cause = explanation.causes.empty() ? "" : heaviest_cause(explanation),
          .graph = explanation.obstacle.empty() ? "" : graph_of(explanation),
          .missed = std::move(missed),
          .is_optimised = explanation.is_optimised,
          .summary = summary_json(explanation)};
}

std::string to_text(std::span<const Row> rows) {
  std::vector<Cells> lines{
      {"Model", "Device", "Steps", "Nodes", "Work", "Time", "What keeps the most work on the CPU"}};
  for (const Row& row : rows) lines.push_back(cells_of(row));
  std::array<std::size_t, 2> widths{};
  for (Cells& cells : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], (cells[i] = printable(cells[i])).size());
  }
  std::string text;
  for (const Cells& cells : lines) {
    text += fmt::format("{:<{}}  {:<{}}  {:>5}  {:>5}  {:>5}  {:>6}{}{}\n", cells[0], widths[0], cells[1], widths[1],
                        cells[2], cells[3], cells[4], cells[5], cells[6].empty() ? "" : "  ",
                        printable(shortened(cells[6], 160)));
  }
  text += fmt::format("\n{}\n", table_legend);
  if (has_optimised(rows)) text += fmt::format("{}\n", optimised_mark);
  for (const Row& row : rows) {
    const std::string subject = fmt::format("{} on {}: ", row.model, row.device);
    if (!row.graph.empty()) text += printable(subject + row.graph) + '\n';
    for (const std::string& gate : row.missed) text += printable(fmt::format("{}missed {}", subject, gate)) + '\n';
  }
  return text;
}

Json to_json(std::span<const Row> rows) {
  Json table = Json::array();
  std::vector<std::string> missed;
  for (const Row& row : rows) {
    Json json = row.summary;
    json.set("model", row.model).set("device", row.device);
    json.set("steps", row.error ? Json() : Json(row.figures.steps));
    json.set("cause", row.cause.empty() ? Json() : Json(row.cause)).set("missed", row.missed);
    table.push(std::move(json));
    for (const std::string& gate : row.missed)
      missed.push_back(fmt::format("{} on {}: {}", row.model, row.device, gate));
  }
  return Json::object({{"table", table}, {"missed", missed}});
}

std::string to_html(std::span<const Row> rows) {
  Markup page("Models and devices");
  page.add("<p class=\"note\">{}<br>{}</p>", table_legend, has_optimised(rows) ? optimised_mark : "");
  page.add(R"(<section class="wide"><table><tr><th>Model<th>Device<th class="number">Steps<th class="number">Nodes)"
           R"(<th class="number">Work<th class="number">Time<th>What keeps the most work on the CPU)");
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    const Cells cells = cells_of(row);
    const bool is_first = i == 0 || rows[i - 1].model != row.model;
    page.add(R"(<tr class="{}"><td class="tight" title="{}"><b>{}</b><td class="tight">{})",
             row.error || !row.missed.empty() ? "bad" : "", row.model, is_first ? shortened(row.model, 40) : "",
             cells[1]);
    page.add(R"(<td class="tight number">{}<td class="tight number">{}<td class="tight number">{})", cells[2], cells[3],
             cells[4]);
    if (!row.error) page.add(R"(<span class="bar"><i style="width:{}"></i></span>)", cells[4]);
    page.add(R"(<td class="tight number">{}<td>{})", cells[5], cells[6]);
    if (!row.graph.empty()) page.add(R"(<div class="note">{}</div>)", row.graph);
    for (const std::string& gate : row.missed) page.add(R"(<div class="failed">missed {}</div>)", gate);
  }
  page.add("</table></section>\n");
  return std::move(page).finish();
}

}  // namespace fakenpu::explainer
