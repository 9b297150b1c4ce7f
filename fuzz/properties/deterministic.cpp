#include <fmt/format.h>

#include "fuzz/properties/properties.h"
#include "sim/passes/bounds.h"

namespace fakenpu {
namespace {

// Keeps distinct names distinct, and changes their order, their lengths and which is a prefix of which.
void rename(std::string& name) {
  if (name.empty()) return;
  std::uint32_t scrambled = 0;
  for (const char c : name) scrambled = (scrambled + static_cast<unsigned char>(c)) * 2654435761U;
  name = fmt::format("r{:x}_{}_", scrambled >> 20, name);
}

void rename_all(Scenario& scenario) {
  for (Value& value : scenario.model.values) rename(value.name);
  for (Node& node : scenario.model.nodes) rename(node.name);
  for (Profile& device : scenario.devices) {
    if (device.nodes) std::ranges::for_each(*device.nodes, rename);
  }
  Bounds bounds = parse_bounds(scenario.options.bounds).value_or(Bounds());
  for (InputBounds& entry : bounds) {
    if (!entry.is_dimension) rename(entry.name);
  }
  scenario.options.bounds = to_string(bounds);
}

bool same_plan(const Observation& a, const Observation& b) {
  if (status_of(a.prepare_error) != status_of(b.prepare_error)) return false;
  if (!a.internals || !b.internals) return a.steps == b.steps;
  const Planning& first = *a.internals->planning;
  const Planning& second = *b.internals->planning;
  return first.plan == second.plan && first.program.folded == second.program.folded &&
         a.internals->placement == b.internals->placement;
}

}  // namespace

Judgement deterministic(const Evidence& evidence) {
  Scenario prepare_only = evidence.scenario;
  // The runs of an earlier session can use up a fault, and the way round a known fault may go by their tensors.
  const bool needs_runs = prepare_only.earlier_sessions > 0 || evidence.experiment;
  if (!needs_runs) prepare_only.runs.clear();
  const auto prepare_again = [&](std::string_view rule, std::string_view message) -> Judgement {
    const Observation again = observe(evidence.target, prepare_only, evidence.experiment);
    // A heuristic that ended or threw this time has a fault of its own.
    if (!again.findings.empty()) return again.findings[0];
    if (again.skipped || same_plan(evidence.observation, again)) return std::nullopt;
    return broken(rule, "{}", message);
  };
  if (auto finding = prepare_again("second prepare", "a second prepare gives another plan")) return finding;
  if (evidence.planning == nullptr || needs_runs) return std::nullopt;
  rename_all(prepare_only);
  return prepare_again("renaming", "renaming the values changes the plan");
}

}  // namespace fakenpu
