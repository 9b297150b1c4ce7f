#include "cli/campaign_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cli/report/junit.h"
#include "sim/graph/walk.h"
#include "support/process/clock.h"

namespace fakenpu {
namespace {

using Counts = std::map<std::string, std::uint64_t>;

// The lines after the first are indented.
std::string hanging(std::string_view text, std::size_t spaces) {
  return text.empty() ? "\n" : indented(text, spaces).substr(spaces);
}

std::size_t node_count(const Discovery& discovery) {
  return discovery.scenario ? nested_nodes(discovery.scenario->model).size() : 0;
}

std::string coverage_table(const Tally& tally) {
  const auto names = mark_names();
  std::size_t width = 0;
  for (const std::string& name : names) width = std::max(width, name.size());
  std::string text = fmt::format("Cases that reached each coverage mark ({} of {} reached):\n",
                                 names.size() - std::ranges::count(tally.marks, 0), names.size());
  const std::size_t rows = (names.size() + 1) / 2;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = row; i < names.size(); i += rows) {
      text += fmt::format("  {:<{}} {:>8}", names[i], width, tally.marks[i]);
    }
    text += "\n";
  }
  return text;
}

std::string most_frequent(std::string_view title, const Counts& counts) {
  constexpr std::size_t rows_max = 8;
  if (counts.empty()) return {};
  std::multimap<std::uint64_t, std::string_view, std::greater<>> by_count;
  for (const auto& [name, count] : counts) by_count.emplace(count, name);
  std::string text = fmt::format("{}:\n", title);
  std::size_t rows = 0;
  for (const auto& [count, name] : by_count) {
    if (rows++ == rows_max) return text + fmt::format("  and {} more\n", counts.size() - rows_max);
    text += fmt::format("  {:>8}  {}\n", count, name);
  }
  return text;
}

Json to_json(const Counts& counts) {
  Json json = Json::object();
  for (const auto& [name, count] : counts) json.set(name, count);
  return json;
}

Json to_json(const Discovery& discovery, const SavedFinding& saved) {
  Json json = to_json(discovery.finding);
  json.set("nodes", node_count(discovery)).set("scenario", saved.path);
  json.set("case", discovery.index).set("cases", discovery.cases).set("cpu_seconds", discovery.cpu_seconds);
  json.set("recurs", discovery.recurs);
  if (!saved.path) json.set("text", saved.text);
  return json;
}

std::string campaign_name(const CampaignOptions& options, const Tally& tally) {
  const Shard& shard = options.shard;
  return fmt::format("seed {}{} on {}", options.seed,
                     shard.count > 1 ? fmt::format(", shard {}/{},", shard.index, shard.count) : "", tally.target);
}

}  // namespace

std::string describe_discovery(const Discovery& discovery, const SavedFinding& saved) {
  const Finding& finding = discovery.finding;
  std::string origin = fmt::format("case {}", discovery.index);
  if (!discovery.recurs) {
    origin += ", not shrunk: it passed in a fresh process, so earlier cases or chance had a part";
  } else if (discovery.scenario) {
    origin += fmt::format(", shrunk from {} to {}{}", counted(discovery.nodes_before, "node"), node_count(discovery),
                          discovery.is_fully_shrunk ? "" : " so far; the `shrink` command can go on");
  }
  if (!finding.known_fault.empty()) origin += "; known fault " + finding.known_fault;
  return fmt::format("{}: {}  {}\n{}", finding.property, hanging(finding.message, 4), origin,
                     saved.path ? indented(saved.text, 2) : saved.text);
}

std::string describe_progress(const Tally& tally) {
  return fmt::format("{:.0f} s, {}, {:.0f} a second, {} of {} marks, {}", tally.seconds, counted(tally.cases, "case"),
                     static_cast<double>(tally.cases) / tally.seconds,
                     tally.marks.size() - std::ranges::count(tally.marks, 0), tally.marks.size(),
                     counted(tally.discoveries.size(), "finding"));
}

std::string CampaignReport::text() const {
  // The table says little of a campaign that was cut short, and would push its finding off the screen.
  const bool got_nowhere = std::ranges::max(tally.marks) == 0 || (options.fail_fast && !saved.empty());
  std::string text = (got_nowhere ? "" : coverage_table(tally)) + most_frequent("Skipped cases", tally.skip_reasons) +
                     most_frequent("Cases with known faults of the target", tally.known_faults);
  for (const std::string& id : faults_gone) {
    text += fmt::format("The known fault {} no longer reproduces on {}.\n", id, tally.target);
  }
  text += fmt::format("{}{}{}{} in {:.1f} s, {}: {}\n", text.empty() ? "" : "\n",
                      interrupted() ? "Interrupted after " : "", counted(tally.cases, "case"),
                      tally.skipped > 0 ? fmt::format(" ({} skipped)", tally.skipped) : "", tally.seconds,
                      campaign_name(options, tally), saved.empty() ? "no findings" : counted(saved.size(), "finding"));
  for (std::size_t i = 0; i < saved.size(); ++i) {
    const Discovery& discovery = tally.discoveries[i];
    text += fmt::format("  {} in {}: {}\n", discovery.finding.property, counted(discovery.cases, "case"),
                        saved[i].path.value_or("see above"));
  }
  return text;
}

Json CampaignReport::json() const {
  Json coverage = Json::object();
  for (std::size_t i = 0; i < tally.marks.size(); ++i) coverage.set(mark_names()[i], tally.marks[i]);
  Json findings = Json::array();
  for (std::size_t i = 0; i < saved.size(); ++i) findings.push(to_json(tally.discoveries[i], saved[i]));
  return Json::object({{"target", tally.target},
                       {"seed", options.seed},
                       {"cases", tally.cases},
                       {"skipped", tally.skipped},
                       {"seconds", tally.seconds},
                       {"cpu_seconds", tally.cpu_seconds},
                       {"interrupted", interrupted()},
                       {"findings", findings},
                       {"skip_reasons", to_json(tally.skip_reasons)},
                       {"known_faults", to_json(tally.known_faults)},
                       {"known_faults_gone", faults_gone},
                       {"coverage", coverage}});
}

std::string CampaignReport::junit() const {
  using enum JunitCase::Outcome;
  std::vector<JunitCase> cases;
  for (std::size_t i = 0; i < saved.size(); ++i) {
    const Discovery& discovery = tally.discoveries[i];
    cases.push_back({fmt::format("{} ({})", discovery.finding.property, discovery.finding.rule), failure,
                     discovery.finding.message, describe_discovery(discovery, saved[i])});
  }
  if (cases.empty()) {
    cases.push_back({"all properties", tally.cases > tally.skipped ? passed : error, "no case was checked"});
  }
  cases[0].seconds = tally.seconds;
  return to_junit("fakenpu fuzz, " + campaign_name(options, tally), cases);
}

}  // namespace fakenpu
