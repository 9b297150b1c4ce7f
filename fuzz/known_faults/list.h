#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/targets/target.h"
#include "sim/ops/operators.h"

// Faults of a runtime under test that are known already. The target brings the list and the triggers, as
// docs/known-faults.md describes.
namespace fakenpu {

// What a scenario must have for a fault to be able to show in it.
struct Trigger {
  std::string_view name;
  bool (*is_in)(const Scenario&) = nullptr;
  // Scenarios without the trigger that together give the devices the same work. Null if switching off a pass does.
  std::vector<Scenario> (*take_away)(const Scenario&, const Operators&) = nullptr;
  // For campaigns: changes the fakes so that the model can stay. `choice` is a random number. If this is null, or the
  // device is a user's, campaigns use `take_away`.
  void (*steer)(Scenario&, std::uint64_t choice) = nullptr;
  // It is a kind of node that a device's own kernel gets wrong. It has no edit: the target keeps such nodes off the
  // device when the trigger's name is switched off, so the device need not run the same operators without it.
  bool is_in_kernel = false;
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
  std::vector<std::string> switch_off;  // the passes of the optimiser that have the fault
  bool needs_device = false;
  bool is_common = false;  // campaigns steer round it
  std::vector<Sign> signs;
  bool has_workaround = false;         // `switch_off` names no passes, but a workaround that the target has
  std::vector<std::string> operators;  // if there are any, the model needs one of them besides the trigger

  bool has_sign(const Finding& finding) const;
};

// The faults of one target.
struct FaultList {
  std::vector<KnownFault> faults;
  // What is known of a user's device, if one takes the place of every scenario's devices.
  std::optional<Profile> users_device;

  bool has_trigger(const KnownFault& fault, const Scenario& scenario) const;
};

// A target with a list derives from this as well as from `Target`.
class ListsFaults {
 public:
  virtual ~ListsFaults() = default;
  virtual const FaultList& fault_list() const = 0;
};

// Empty for any other target.
const FaultList& fault_list_of(const Target& target);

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
