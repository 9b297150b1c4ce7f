#pragma once

#include <map>
#include <string>
#include <vector>

#include "fuzz/targets/command/handshake.h"
#include "sim/passes/program.h"

namespace fakenpu {

// A scenario as it is put to an adapter.
struct AdapterRequest {
  std::string line;  // with its line break
  Model model;       // the scenario's, with a name of its own for each node and value
  Program program;   // about which the devices were asked
  bool is_control = false;
  std::map<std::string, DeviceId> devices;
  IdVector<NodeId, std::vector<std::string>> refused_by;  // as in Observation
};

// Asks the scenario's devices for their claims. An error if the model or its bounds are invalid.
Result<AdapterRequest> make_request(const Scenario& scenario, const Experiment& experiment, const Handshake& adapter,
                                    const Operators& operators);

}  // namespace fakenpu
