#include <algorithm>

#include "fuzz/properties/properties.h"

// What must follow from particular injected faults.
namespace fakenpu {

Judgement bad_replies_are_refused(const Evidence& evidence) {
  // Another runtime may give a device a second chance. Ours, which also hosts the fakes of plugins, never does.
  const LogIndex& log = *evidence.log;
  if (evidence.planning == nullptr && !log.is_hosted) return std::nullopt;
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    const LogEntry* bad = nullptr;
    for (const LogEntry& call : log.of_run(run)) {
      if (!call.is_call()) continue;
      if (bad != nullptr && call.device == bad->device) {
        return broken("bad reply believed", "run {}: \"{}\" gave a bad reply, yet was the next to be called", run + 1,
                      log.device(call.device).name);
      }
      bad = call.fault == FaultKind::bad_reply ? &call : nullptr;
    }
  }
  return std::nullopt;
}

Judgement faults_strike_once(const Evidence& evidence) {
  const LogIndex& log = *evidence.log;
  std::vector<const Fault*> spent;
  for (const LogIndex::Entries entries : {LogIndex::Entries(evidence.observation.log->earlier_faults), log.entries}) {
    for (const LogEntry& call : entries) {
      const Fault* fault = log.fault_of(call);
      if (fault == nullptr || !fault->once) continue;
      if (std::ranges::contains(spent, fault)) {
        return broken("fault repeated", "a fault of \"{}\" that strikes once per process struck again",
                      log.device(call.device).name);
      }
      spent.push_back(fault);
    }
  }
  return std::nullopt;
}

}  // namespace fakenpu
