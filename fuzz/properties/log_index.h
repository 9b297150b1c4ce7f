#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fuzz/targets/target.h"

namespace fakenpu {

// Whether the scenario's CPU switches leave the device on. The host CPU comes after the scenario's devices.
bool is_usable(const Scenario& scenario, DeviceId device);

// What the runtime meant to compile as a unit.
struct LoggedStep {
  std::span<const NodeId> nodes;
  std::span<const ValueId> inputs;
  std::span<const ValueId> outputs;
  DeviceId planned;
  DeviceId compiled_on;  // during prepare; "none" if it compiled nowhere
  bool was_tried = false;
};

// The fakes' log, by step and by run. The steps are those of the plan, if there is one to judge; else those that
// hosted fakes asked for; else those that prepare tried to compile.
class LogIndex {
 public:
  using Entries = std::span<const LogEntry>;

  LogIndex(const Scenario& scenario, const Log& log, const Plan* plan, Support falls_back);

  const Entries entries;
  const bool is_hosted;
  const bool knows_all_steps;  // also those that were never tried
  const DeviceId host;
  IdVector<StepId, LoggedStep> steps;

  Entries of_prepare() const { return entries.first(log_.ends[0]); }
  Entries of_run(std::size_t run) const { return entries.subspan(log_.ends[run], log_.ends[run + 1] - log_.ends[run]); }
  // All entries that can have come before one of this run: up to the end of the runs that it overlaps.
  Entries up_to(std::size_t run) const;
  // The step that a compile or execute call was about; "none" for other entries, and for nodes that are no step.
  StepId step_of(const LogEntry& entry) const { return step_of_entry_[&entry - entries.data()]; }

  // As the profile gives the fault that took effect in the call. Null if there was none.
  const Fault* fault_of(const LogEntry& call) const;

  const DeviceInfo& device(DeviceId id) const;
  IdRange<DeviceId> devices() const { return IdRange<DeviceId>(host.index() + 1); }
  bool claimed(DeviceId id, std::span<const NodeId> nodes) const;
  // The cheapest usable device that claimed them all, or "none".
  DeviceId best_claimant(std::span<const NodeId> nodes) const;
  // Usable claimants of the step other than `first`, in the order in which it would fall back to them.
  std::vector<DeviceId> fallbacks(StepId step, DeviceId first) const;
  // For a device's rules about whole steps: its claims on these nodes no longer count, or this step may not move to it.
  void withdraw(DeviceId id, std::span<const NodeId> nodes);
  void bar_fallback(StepId step, DeviceId id) { barred_.emplace(step, id); }

  // Whether the node is one of the scenario's model, and not one that the runtime added.
  bool is_original(NodeId node) const { return node.index() < scenario_.model.nodes.size(); }
  std::string_view label_of(NodeId node) const;
  std::string op_of(NodeId node) const;
  std::string describe_step(StepId step) const;

 private:
  StepId step_compiled_by(const LogEntry& call, bool in_prepare);
  void add_step(const LoggedStep& step);

  const Scenario& scenario_;
  const Log& log_;
  bool may_fall_back_;
  std::size_t node_count_;
  std::vector<bool> claimed_;  // by device and node
  std::set<std::pair<StepId, DeviceId>> barred_;
  std::vector<StepId> step_of_entry_;
  IdVector<NodeId, StepId> last_step_from_;     // that starts with this node
  IdVector<StepId, StepId> same_start_before_;  // bodies may repeat a label, so several steps can start alike
};

}  // namespace fakenpu
