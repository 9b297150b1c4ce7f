#include "fuzz/known_faults/steering.h"

#include <algorithm>
#include <utility>

namespace fakenpu {

Scenario steer_round(std::span<const std::string> ids, const FaultList& list, std::uint64_t index, Scenario scenario,
                     const Operators& operators) {
  // A hash picks them, so that every shard has its share.
  const std::uint64_t hash = (index + 1) * 0xbf58476d1ce4e5b9;
  if (hash >> 60 == 0) return scenario;
  for (const KnownFault& fault : list.faults) {
    if (!std::ranges::contains(ids, fault.id) || !list.has_trigger(fault, scenario)) continue;
    if (fault.trigger.steer != nullptr && !list.users_device) {
      fault.trigger.steer(scenario, hash >> 32);
    } else if (std::vector<Scenario> edited = fault.trigger.take_away(scenario, operators); !edited.empty()) {
      scenario = std::move(edited.front());
    }
  }
  return scenario;
}

}  // namespace fakenpu
