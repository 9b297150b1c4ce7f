#include <algorithm>

#include "fuzz/properties/properties.h"

namespace fakenpu {

// The session that saved the model ends with the first release.
Judgement reload_compiles_nothing(const Evidence& evidence) {
  if (evidence.scenario.reload == Reload::never || evidence.observation.prepare_error) return std::nullopt;
  const LogIndex& log = *evidence.log;
  const LogIndex::Entries entries = log.of_prepare();
  const LogIndex::Entries saving(entries.begin(), std::ranges::find(entries, EntryKind::release, &LogEntry::kind));
  const LogIndex::Entries loading = entries.subspan(saving.size());
  if (const auto again = std::ranges::find(loading, EntryKind::compile, &LogEntry::kind); again != loading.end()) {
    return broken("compiled on reload", "\"{}\" had to compile in the session that loads the compiled model",
                  log.device(again->device).name);
  }
  // The optimiser may find that a step of the loaded model is not needed.
  if (evidence.is_optimised()) return std::nullopt;
  for (const LogEntry& compile : saving) {
    const auto loads_it = [&](const LogEntry& entry) {
      return entry.kind == EntryKind::load && entry.device == compile.device && entry.step == compile.step;
    };
    if (compile.kind != EntryKind::compile || std::ranges::any_of(loading, loads_it)) continue;
    return broken("lost on reload", "a step that \"{}\" compiled is not loaded with the compiled model",
                  log.device(compile.device).name);
  }
  return std::nullopt;
}

}  // namespace fakenpu
