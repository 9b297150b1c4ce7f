#include "fuzz/campaign/faults_gone.h"

#include <algorithm>
#include <ranges>

#include "fuzz/campaign/isolated.h"
#include "fuzz/campaign/limits.h"
#include "fuzz/targets/registry/registry.h"
#include "scenarios/format/file.h"
#include "sim/base/fail.h"

namespace fakenpu {

std::vector<std::string> confirmed_common_faults(TargetKind kind, const Harness& harness) {
  if (target_entry(kind).known_faults == nullptr) return {};
  const auto confirm = [&]() -> Result<std::string> {
    FAKENPU_LET(target, harness.make_target(kind));
    std::string lines;
    for (const KnownFault& fault : fault_list_of(*target).faults) {
      if (!fault.is_common) continue;
      FAKENPU_LET(scenario, parse_scenario(fault.scenario));
      const Verdict verdict = check(scenario, *target, harness.operators, {.deterministic = false});
      if (std::ranges::contains(verdict.findings, fault.id, &Finding::known_fault)) lines += fault.id + '\n';
    }
    return lines;
  };
  // The user's limits are for cases, and may be far too tight for loading a runtime.
  const std::string lines = call_in_worker(confirm, limits_for(0, 0, WorkerOptions{})).value_or("");
  std::vector<std::string> ids;
  for (const auto line : std::views::split(lines, '\n')) {
    if (!line.empty()) ids.emplace_back(line.begin(), line.end());
  }
  return ids;
}

std::vector<std::string> faults_gone(TargetKind kind, const Tally& tally, const Harness& harness) {
  std::vector<std::string> gone;
  const auto known_faults = target_entry(kind).known_faults;
  if (known_faults == nullptr) return gone;
  IsolatedChecker checker(harness);
  for (const KnownFault& fault : known_faults(tally.target)) {
    if (tally.known_faults.contains(fault.id)) continue;
    const auto stays_away = [&](int /*attempt*/) {
      const auto checked =
          parse_scenario(fault.scenario).and_then([&](const Scenario& one) { return checker.check(one); });
      return checked && !std::ranges::contains(checked->verdict.findings, fault.id, &Finding::known_fault);
    };
    // A write past a buffer need not show each time.
    if (std::ranges::all_of(std::views::iota(0, 4), stays_away)) gone.push_back(fault.id);
  }
  return gone;
}

}  // namespace fakenpu
