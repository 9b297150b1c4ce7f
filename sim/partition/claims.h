#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/driver/driver.h"
#include "sim/partition/options.h"
#include "sim/passes/program.h"

namespace fakenpu {

// What the devices answered when asked about each node of a program.
struct Claims {
  struct Answer {
    bool usable = false;  // the CPU switches allow the device; if not, it was not asked
    Reply reply;
    // One per node asked about. If the query failed, each is a refusal with the rule "query".
    std::vector<std::optional<Refusal>> refusals;
  };

  std::vector<NodeId> nodes;                 // those asked about
  IdVector<NodeId, std::uint32_t> position;  // in `nodes`
  IdVector<DeviceId, Answer> answers;
  std::vector<DeviceId> ranking;  // the usable devices, cheapest first; ties go to the earlier one

  // For a usable device and a node that was asked about.
  const std::optional<Refusal>& refusal(DeviceId device, NodeId node) const {
    return answers[device].refusals[position[node]];
  }
  bool claims_all(DeviceId device, std::span<const NodeId> wanted) const;
};

// A device that refuses one node of a quantised group is recorded as refusing the others too, with the rule
// "quantised_group".
Claims ask_devices(const Program& program, const Drivers& drivers, const Options& options);

}  // namespace fakenpu
