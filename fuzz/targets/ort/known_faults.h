#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fuzz/targets/target.h"

namespace fakenpu {

// An entry of known_faults.yaml: a fault of ONNX Runtime itself.
struct KnownFault {
  std::string id;
  std::string summary;
  std::string scenario;  // text for `parse_scenario`. While the fault is there, it gives a finding with this id.
};

// The faults listed for a target of this name, such as "ort 1.24.2". None for any other target.
std::vector<KnownFault> known_faults(std::string_view target_name);

// The id of the listed fault that explains the finding, or nothing.
std::string recognise_fault(std::string_view target_name, const Scenario& scenario, const Finding& finding);

}  // namespace fakenpu
