#include "analysis/explain/gates.h"

#include <fmt/format.h>

#include <string_view>

#include "analysis/explain/wording.h"

namespace fakenpu::explainer {

std::vector<std::string> missed_gates(const Gates& gates, const Explanation& explanation) {
  std::vector<std::string> missed;
  const auto check = [&](std::string_view flag, const auto& limit, bool is_missed, const std::string& found) {
    if (!limit) return;
    if (is_missed) {
      missed.push_back(fmt::format("{} {}: {}", flag, *limit, found));
    } else if (explanation.figures.offloaded_nodes == 0) {
      missed.push_back(fmt::format("{} {}: nothing is offloaded", flag, *limit));
    }
  };
  const std::size_t steps = explanation.steps.size();
  const double nodes = explanation.offload_percent();
  const double work = explanation.offload_work_percent();
  check("--max-steps", gates.max_steps, steps > gates.max_steps, "the plan has " + counted(steps, "step"));
  check("--min-offload", gates.min_offload, nodes < gates.min_offload,
        percent_text(nodes) + " of the nodes are offloaded");
  check("--min-offload-work", gates.min_offload_work, work < gates.min_offload_work,
        percent_text(work) + " of the work is offloaded");
  return missed;
}

}  // namespace fakenpu::explainer
