#pragma once

#include <optional>
#include <span>
#include <string>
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
    std::vector<bool> unfused;  // one per quantised group of the program
  };

  // Claims that were made, and then turned into refusals because of a rule about more than one node.
  struct Withdrawal {
    DeviceId device;
    std::string rule;
    std::vector<NodeId> nodes;
  };

  std::vector<NodeId> nodes;                 // those asked about
  IdVector<NodeId, std::uint32_t> position;  // in `nodes`
  IdVector<DeviceId, Answer> answers;
  std::vector<DeviceId> ranking;                  // the usable devices, cheapest first; ties go to the earlier one
  std::vector<std::vector<NodeId>> whole_groups;  // the quantised groups that stay together
  std::vector<Withdrawal> withdrawals;            // in order
  bool host_is_last_resort = false;               // however cheap, it gets only the nodes that no device claims

  // For a usable device and a node that was asked about.
  const std::optional<Refusal>& refusal(DeviceId device, NodeId node) const {
    return answers[device].refusals[position[node]];
  }
  bool claims_all(DeviceId device, std::span<const NodeId> wanted) const;
  void withdraw(DeviceId device, std::span<const NodeId> claimed, const Refusal& refusal);
};

// A device that refuses one node of a quantised group is recorded as refusing the others too, with the rule
// "quantised_group". But a group is parted if the best device that wants any of it wants only some, and does not fuse
// it. Then only the host CPU and devices that do not fuse it can have its nodes.
Claims ask_devices(const Program& program, const Drivers& drivers, const Options& options);

}  // namespace fakenpu
