#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "drivers_fake/profile/profile.h"

// What the fakes saw of one session, whichever runtime drove them.
namespace fakenpu {

enum class EntryKind : std::uint8_t {
  query,
  compile,
  execute,
  retry,    // a hosted fake enlarged its buffers
  failure,  // a hosted fake gave an error to its runtime
  breach,   // the runtime broke the driver contract; the cause reads "kind: details"
  release,  // a session or a run is over; it has a cause if something outlived it
  load,     // a hosted fake took a step from a compiled model, under the number that it was compiled with
};

constexpr auto enum_names(EntryKind) {
  return std::to_array<std::string_view>(
      {"query", "compile", "execute", "retry", "failure", "breach", "release", "load"});
}

constexpr EntryKind kind_of(Phase phase) { return static_cast<EntryKind>(phase); }

// The rule of a node that a device claimed, and refuses now that the graph has been made channels last for it.
inline constexpr std::string_view layout_rule = "layout";

struct RefusedNode {
  NodeId node;
  std::string rule;
  std::string reason;

  bool operator==(const RefusedNode&) const = default;
};

struct LogEntry {
  EntryKind kind = EntryKind::query;
  DeviceId device;
  std::optional<int> step;  // counts the device's compile calls from 0
  DriverStatus reply = DriverStatus::ok;
  std::optional<FaultKind> fault;  // the one that took effect
  std::size_t fault_index = 0;     // its position in the profile
  Status status = Status::ok;      // of a failure
  std::string cause;
  double duration = 0;           // simulated
  std::vector<NodeId> nodes;     // query: those claimed; compile: those of the step
  std::vector<ValueId> inputs;   // compile; "none" for a value that the model does not have
  std::vector<ValueId> outputs;  // likewise
  // Of a query to a hosted fake: the steps that it asked for, and the nodes that it refused.
  std::vector<std::vector<NodeId>> groups;
  std::vector<RefusedNode> refusals;
  bool after_layout = false;  // the graph is now channels last, and these groups replace those of the query before
  // Of a call from our own runtime: how many nodes a query was about, and how many buffers the runtime held.
  std::size_t nodes_asked = 0;
  int buffers_alive = 0;

  bool is_call() const { return kind <= EntryKind::execute; }
  bool succeeded() const { return reply == DriverStatus::ok && fault != FaultKind::bad_reply; }
  bool operator==(const LogEntry&) const = default;
};

// A node that the runtime made or copied, or whose label is not unique.
struct AddedNode {
  std::string label;
  std::string op;
};

// Devices count as in the scenario, with the host CPU last. Nodes count as in its model, and then the added ones.
// The entries of concurrent runs are sorted by run.
struct Log {
  std::vector<LogEntry> entries;
  std::vector<std::size_t> ends;  // the number of entries after prepare, and after each run
  std::vector<AddedNode> added_nodes;
  // The fakes were plugins of another runtime. They then form their own steps, and the host CPU is not among them.
  bool is_hosted = false;
  std::vector<LogEntry> earlier_faults;  // the calls of earlier sessions in which a fault took effect
};

}  // namespace fakenpu
