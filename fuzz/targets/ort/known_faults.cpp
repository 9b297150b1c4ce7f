#include "fuzz/targets/ort/known_faults.h"

#include <array>
#include <map>

#include "fuzz/targets/ort/triggers.h"

namespace fakenpu {

std::vector<KnownFault> known_faults(std::string_view target_name) {
  static constexpr auto files = std::to_array<EmbeddedFile>({
#include "known_faults.inc"
  });
  constexpr std::string_view prefix = "ort ";
  if (!target_name.starts_with(prefix)) return {};
  return read_known_faults(files, ort_triggers(), target_name.substr(prefix.size()));
}

std::string recognise_fault(std::string_view target_name, const Scenario& scenario, const Finding& finding) {
  thread_local std::map<std::string, std::vector<KnownFault>> lists;
  const auto [list, is_new] = lists.try_emplace(std::string(target_name));
  if (is_new) list->second = known_faults(target_name);
  for (const KnownFault& fault : list->second) {
    if (fault.has_sign(finding) && fault.has_trigger_in(scenario)) return fault.id;
  }
  return {};
}

}  // namespace fakenpu
