#include "cli/campaign_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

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

// Words with commas between them, in indented lines that fit a terminal.
std::string wrapped_list(const std::vector<std::string>& words) {
  constexpr std::size_t width = 100;
  std::string text;
  std::string line = "   ";
  for (const std::string& word : words) {
    if (line.size() + word.size() >= width) text += std::exchange(line, "   ") + "\n";
    line += " " + word + (&word == &words.back() ? "" : ",");
  }
  return text + line + "\n";
}

std::string checked_summary(const Tally& tally) {
  std::string text = fmt::format("Of {}:\n", counted(tally.cases, "case"));
  text += fmt::format("  {:>8}  offloaded: a device under test executed\n", tally.offloaded);
  text += fmt::format("  {:>8}  compared: values were checked against the reference\n", tally.compared);
  std::vector<std::string> operators;
  for (const auto& [op, nodes] : tally.operators) operators.push_back(fmt::format("{} {}", op, nodes));
  if (!operators.empty()) text += "Nodes that the devices executed:\n" + wrapped_list(operators);
  if (!tally.unjudged.empty()) text += "Properties that no case could judge:\n" + wrapped_list(tally.unjudged);
  if (!tally.unchecked.empty()) text += "Not checked on this target:\n" + wrapped_list(tally.unchecked);
  if (!tally.unfired_faults.empty()) text += "Faults that never fired:\n" + wrapped_list(tally.unfired_faults);
  if (!tally.untested.empty()) text += "Tested in no case:\n" + wrapped_list(tally.untested);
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
  json.set("recurs", discovery.recurs).set("needs", discovery.needs);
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
  if (!discovery.needs.empty()) origin += fmt::format("; it needs {}", fmt::join(discovery.needs, " and "));
  if (!finding.known_fault.empty()) origin += "; known fault " + finding.known_fault;
  return fmt::format("{}: {}  {}\n{}", finding.property, hanging(finding.message, 4), origin,
                     saved.path ? indented(saved.text, 2) : saved.text);
}

std::string describe_progress(const Tally& tally) {
  return fmt::format("{:.0f} s, {}, {:.0f} a second, {} offloaded, {}", tally.seconds, counted(tally.cases, "case"),
                     static_cast<double>(tally.cases) / tally.seconds, tally.offloaded,
                     counted(tally.discoveries.size(), "finding"));
}

std::string CampaignReport::text(bool with_marks) const {
  std::string text = (with_marks ? coverage_table(tally) : "") + checked_summary(tally) +
                     most_frequent("Skipped cases", tally.skip_reasons) +
                     most_frequent("Cases with known faults of the target", tally.known_faults);
  for (const std::string& id : faults_gone) {
    text += fmt::format("The known fault {} no longer reproduces on {}.\n", id, tally.target);
  }
  const char* no_findings = why_nothing_was_tested(options, tally) ? "nothing was tested" : "no findings";
  text += fmt::format("\n{}{}{} in {:.1f} s, {}: {}\n", interrupted() ? "Interrupted after " : "",
                      counted(tally.cases, "case"),
                      tally.skipped > 0 ? fmt::format(" ({} skipped)", tally.skipped) : "", tally.seconds,
                      campaign_name(options, tally), saved.empty() ? no_findings : counted(saved.size(), "finding"));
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
                       {"offloaded", tally.offloaded},
                       {"compared", tally.compared},
                       {"operators", to_json(tally.operators)},
                       {"unjudged", tally.unjudged},
                       {"unchecked", tally.unchecked},
                       {"unfired_faults", tally.unfired_faults},
                       {"untested", tally.untested},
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
    std::string name = fmt::format("{} ({})", discovery.finding.property, discovery.finding.rule);
    if (!discovery.needs.empty()) name += fmt::format(" with {}", fmt::join(discovery.needs, ", "));
    cases.push_back({name, failure, discovery.finding.message, describe_discovery(discovery, saved[i])});
  }
  const std::optional<std::string> why = why_nothing_was_tested(options, tally);
  if (why) cases.push_back({"all properties", error, *why});
  if (interrupted()) cases.push_back({"whole campaign", error, "interrupted after " + counted(tally.cases, "case")});
  if (cases.empty()) cases.push_back({"all properties", passed});
  cases[0].seconds = tally.seconds;
  cases[0].notes = checked_summary(tally);
  for (const std::string& property : tally.unjudged) cases.push_back({property, skipped, "no case could judge it"});
  for (const std::string& part : tally.untested) cases.push_back({part, skipped, "no case tested it"});
  return to_junit("fakenpu fuzz, " + campaign_name(options, tally), cases);
}

}  // namespace fakenpu
