#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/targets/target.h"

// Faults of a runtime under test that are known already. The target brings the list and the triggers.
namespace fakenpu {

// What a scenario must have for a fault to be able to show in it.
struct Trigger {
  std::string_view name;
  bool (*is_in)(const Scenario&) = nullptr;
};

// One way in which a fault shows: a finding against this property, with all these words in its message.
struct Sign {
  std::string property;
  std::vector<std::string> words;
};

struct KnownFault {
  std::string id;
  std::string scenario;  // text for `parse_scenario`. While the fault is there, it gives a finding with this id.
  Trigger trigger;
  bool needs_optimiser = false;
  std::vector<Sign> signs;

  bool has_trigger_in(const Scenario& other) const;
  bool has_sign(const Finding& finding) const;
};

// An element of what `fakenpu_embed` writes.
struct EmbeddedFile {
  std::string_view stem;
  std::string_view text;
};

// The faults that the file "known_faults" lists for this version. Each has its scenario in the file named by its id.
// The files are part of the program, so a mistake in them throws std::logic_error.
std::vector<KnownFault> read_known_faults(std::span<const EmbeddedFile> files, std::span<const Trigger> triggers,
                                          std::string_view version);

}  // namespace fakenpu
