#include "cli/drawing.h"

#include "analysis/explain/reports.h"
#include "fuzz/campaign/worker.h"
#include "sim/base/files.h"
#include "sim/partition/heuristics/builtin.h"

namespace fakenpu {

void DrawingFlags::declare(Usage& usage) {
  usage.flags.append_range(std::vector<Flag>{{"--html", "FILE", "Write a page about the first finding", into(html)},
                                             {"--dot", "FILE", "Write its partition for Graphviz", into(dot)}});
}

Result<> DrawingFlags::write(const Scenario& scenario, const std::string& title, const TargetFlags& flags,
                             const Context& context) const {
  const auto draw = [&](bool as_page, const std::string& heuristic_name, bool runs) {
    const auto work = [&]() -> Result<std::string> {
      FAKENPU_LET(heuristic, flags.heuristic.find(heuristic_name, context));
      FAKENPU_LET(target, runs ? flags.factory(context)(scenario.target) : nullptr);
      FAKENPU_LET(explanation,
                  explain(scenario, heuristic, context.operators, {.target = target.get(), .fixes = false}));
      const std::string note = heuristic_name == scenario.heuristic ? "" : ", as " + heuristic_name + " would plan it";
      return as_page ? to_html(explanation, scenario, title + note) : to_dot(explanation);
    };
    return call_in_worker(work, limits_for(scenario, WorkerOptions{}));
  };
  const auto write_one = [&](bool as_page, const std::string& path) {
    const bool hangs = scenario.finding && scenario.finding->property == hang_property;
    Result<std::string> text = std::unexpected(Error{});
    if (!hangs) text = draw(as_page, scenario.heuristic, true);
    if (!hangs && !text) text = draw(as_page, scenario.heuristic, false);
    if (!text) text = draw(as_page, std::string(default_heuristic), false);
    if (text) return write_file(path, *text);
    print_warning(path + " was not written: " + text.error().message);
    return Result<>();
  };
  if (!html.empty()) FAKENPU_TRY(write_one(true, html));
  return dot.empty() ? Result<>() : write_one(false, dot);
}

}  // namespace fakenpu
