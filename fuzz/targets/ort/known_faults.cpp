#include "fuzz/targets/ort/known_faults.h"

#include <array>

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

}  // namespace fakenpu
