#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "drivers_fake/hosted/injected_faults.h"
#include "drivers_fake/profile/profile.h"
#include "sim/base/result.h"

namespace fakenpu::tflite {

// The delegate's options. The profile is in two parts, since only one can be judged by TFLite's names alone.
struct Settings {
  Profile operator_rules;                  // `ops`, `except` and `fuses`, in either runtime's terms
  Profile device;                          // all else, with each operator under TFLite's names
  std::vector<std::size_t> fault_origins;  // for each of the device's faults, its position in the profile as given
  std::size_t faults_given = 0;
  std::string trace_path;
  std::string fault_scope;  // delegates with the same one share what outlasts a session
  InjectedFaults injected;
};

// Fails if the profile has a rule that cannot apply in TFLite, and names it.
Result<Settings> read_settings(std::map<std::string, std::string> options);

// Adds to the device's faults those that were injected since the last call.
Result<> take_injected_faults(Settings& settings);

}  // namespace fakenpu::tflite
