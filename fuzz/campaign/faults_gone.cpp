#include "fuzz/campaign/faults_gone.h"

#include <algorithm>

#include "fuzz/campaign/isolated.h"
#include "fuzz/targets/registry/registry.h"
#include "scenarios/format/file.h"

namespace fakenpu {

std::vector<std::string> faults_gone(TargetKind kind, const Tally& tally, const Harness& harness) {
  std::vector<std::string> gone;
  const auto known_faults = target_entry(kind).known_faults;
  if (known_faults == nullptr) return gone;
  IsolatedChecker checker(harness);
  for (const KnownFault& fault : known_faults(tally.target)) {
    if (tally.known_faults.contains(fault.id)) continue;
    const auto checked =
        parse_scenario(fault.scenario).and_then([&](const Scenario& one) { return checker.check(one); });
    if (checked && !std::ranges::contains(checked->verdict.findings, fault.id, &Finding::known_fault)) {
      gone.push_back(fault.id);
    }
  }
  return gone;
}

}  // namespace fakenpu
