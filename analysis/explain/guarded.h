#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "analysis/explain/explanation.h"
#include "fuzz/campaign/harness.h"

// `explain` for a target or a heuristic that may crash or hang: such code runs in a worker process first.
namespace fakenpu::explainer {

struct GuardOptions {
  bool own_heuristic = false;                  // the heuristic is a user's, linked into this program
  bool own_target = false;                     // likewise the target
  ExplainOptions explain{.timelines = false};  // without its target
};

// A crash or a hang is the explanation's error. One of the target also becomes the scenario's `finding`.
Result<Explanation> explain_guarded(Scenario& scenario, const Heuristic& heuristic, const Harness& harness,
                                    const GuardOptions& options);

enum class Drawing : std::uint8_t { html, dot };
using FindHeuristic = std::function<Result<Heuristic>(const std::string& name)>;

// Draws a scenario that failed. If it crashes the target it is drawn without runs, and if it crashes the heuristic, as
// the default heuristic would plan it.
Result<std::string> draw_failure(const Scenario& scenario, Drawing drawing, const std::string& title,
                                 const FindHeuristic& find_heuristic, const Harness& harness);

}  // namespace fakenpu::explainer
