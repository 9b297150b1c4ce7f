#include "cli/drawing.h"

#include "analysis/explain/guarded.h"
#include "sim/base/files.h"

namespace fakenpu {

void DrawingFlags::declare(Usage& usage) {
  usage.flags.append_range(
      std::vector<Flag>{output_flag("--html", OutputKind::html, "Write a page about the first finding", html),
                        output_flag("--dot", OutputKind::dot, "Write its partition for Graphviz", dot)});
}

Result<> DrawingFlags::write(const Scenario& scenario, const std::string& title, const TargetFlags& flags,
                             const Context& context) const {
  const auto find_heuristic = [&](const std::string& name) { return flags.heuristic.find(name, context); };
  const auto write_one = [&](explainer::Drawing drawing, const std::string& path) {
    const Result<std::string> text =
        explainer::draw_failure(scenario, drawing, title, find_heuristic, {flags.factory(context), context.operators});
    if (text) return write_file(path, *text);
    return Result<>(fail(text.error().status, "{} was not written: {}", path, text.error().message));
  };
  if (!html.empty()) FAKENPU_TRY(write_one(explainer::Drawing::html, html));
  return dot.empty() ? Result<>() : write_one(explainer::Drawing::dot, dot);
}

}  // namespace fakenpu
