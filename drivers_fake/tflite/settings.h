#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "drivers_fake/profile/profile.h"
#include "sim/base/result.h"

namespace fakenpu::tflite {

// The delegate's options. The profile is in two parts, since only one can be judged by TFLite's names alone.
struct Settings {
  Profile operator_rules;                  // `ops`, `except` and `fuses`, in either runtime's terms
  Profile device;                          // all else, with each operator under TFLite's names
  std::vector<std::size_t> fault_origins;  // for each of the device's faults, its position in the profile as given
  std::string trace_path;
  std::string fault_scope;
};

// Fails if the profile has a rule that cannot apply in TFLite, and names it.
Result<Settings> read_settings(std::map<std::string, std::string> options);

}  // namespace fakenpu::tflite
