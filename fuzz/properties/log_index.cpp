#include "fuzz/properties/log_index.h"

#include <fmt/format.h>

#include <algorithm>

#include "scenarios/format/overlaps.h"

namespace fakenpu {

namespace {

// Whether the first of these, a query, is replaced by one about the graph in another layout.
bool is_asked_again(LogIndex::Entries from_query) {
  const auto next = std::ranges::find(from_query.subspan(1), EntryKind::query, &LogEntry::kind);
  return next != from_query.end() && next->device == from_query[0].device && next->after_layout;
}

}  // namespace

bool is_usable(const Scenario& scenario, DeviceId device) {
  const Options& options = scenario.options;
  if (device.index() == scenario.devices.size()) return options.host_cpu;
  if (options.cpu_devices == CpuDevices::allowed) return true;
  return (scenario.devices[device.index()].kind == DeviceKind::cpu) == (options.cpu_devices == CpuDevices::only);
}

LogIndex::LogIndex(const Scenario& scenario, const Log& log, const Plan* plan, Support falls_back)
    : entries(log.entries),
      is_hosted(log.is_hosted),
      knows_all_steps(plan != nullptr || log.is_hosted),
      host(scenario.devices.size()),
      scenario_(scenario),
      log_(log),
      may_fall_back_(scenario.options.fallback && falls_back != Support::no),
      node_count_(scenario.model.nodes.size() + log.added_nodes.size()),
      claimed_((host.index() + 1) * node_count_),
      step_of_entry_(entries.size()),
      last_step_from_(node_count_) {
  if (plan != nullptr) {
    for (const Step& step : plan->steps) add_step({step.nodes, step.inputs, step.outputs, step.device});
  }
  std::vector<std::vector<StepId>> compiled(host.index() + 1);  // by device and the number of its call
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const LogEntry& entry = entries[i];
    const bool in_prepare = i < log.ends[0];
    if (entry.kind == EntryKind::query && in_prepare && !is_asked_again(entries.subspan(i))) {
      for (const NodeId node : entry.nodes) claimed_[entry.device.index() * node_count_ + node.index()] = true;
      for (const std::vector<NodeId>& group : entry.groups) add_step({.nodes = group, .planned = entry.device});
    }
    if (entry.kind != EntryKind::compile || !entry.step) continue;
    std::vector<StepId>& numbered = compiled[entry.device.index()];
    const auto number = static_cast<std::size_t>(*entry.step);
    numbered.resize(std::max(numbered.size(), number + 1));
    step_of_entry_[i] = numbered[number] = step_compiled_by(entry, in_prepare);
  }
  // Only now, since a run may execute what a later one that overlaps it has compiled.
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].kind != EntryKind::execute || !entries[i].step) continue;
    const std::vector<StepId>& numbered = compiled[entries[i].device.index()];
    if (const auto number = static_cast<std::size_t>(*entries[i].step); number < numbered.size())
      step_of_entry_[i] = numbered[number];
  }
}

LogIndex::Entries LogIndex::up_to(std::size_t run) const {
  return entries.first(log_.ends[group_of(scenario_.runs, run).last + 1]);
}

const Fault* LogIndex::fault_of(const LogEntry& call) const {
  if (!call.fault || call.device.index() >= scenario_.devices.size()) return nullptr;
  const std::vector<Fault>& faults = scenario_.devices[call.device.index()].faults;
  return call.fault_index < faults.size() ? &faults[call.fault_index] : nullptr;
}

void LogIndex::add_step(const LoggedStep& step) {
  const StepId added = steps.add(step);
  same_start_before_.add(step.nodes.empty() ? StepId() : std::exchange(last_step_from_[step.nodes[0]], added));
}

StepId LogIndex::step_compiled_by(const LogEntry& call, bool in_prepare) {
  if (call.nodes.empty() || call.nodes[0].index() >= node_count_) return {};
  StepId found;
  for (StepId step = last_step_from_[call.nodes[0]]; step; step = same_start_before_[step]) {
    const bool is_awaited = !steps[step].was_tried && steps[step].planned == call.device;
    if (std::ranges::equal(steps[step].nodes, call.nodes) && (!found || is_awaited)) found = step;
  }
  if (!in_prepare || (!found && knows_all_steps)) return found;
  if (!found) {
    found = StepId(steps.size());
    add_step({.nodes = call.nodes, .planned = call.device});
  }
  LoggedStep& step = steps[found];
  step.inputs = call.inputs;
  step.outputs = call.outputs;
  step.was_tried = true;
  if (call.succeeded()) step.compiled_on = call.device;
  return found;
}

const DeviceInfo& LogIndex::device(DeviceId id) const {
  static const DeviceInfo host_info{.name = std::string(host_name), .kind = DeviceKind::cpu, .cost = {.compute = 1}};
  return id == host ? host_info : scenario_.devices[id.index()];
}

bool LogIndex::claimed(DeviceId id, std::span<const NodeId> nodes) const {
  return std::ranges::all_of(nodes, [&](NodeId node) { return claimed_[id.index() * node_count_ + node.index()]; });
}

void LogIndex::withdraw(DeviceId id, std::span<const NodeId> nodes) {
  for (const NodeId node : nodes) claimed_[id.index() * node_count_ + node.index()] = false;
}

DeviceId LogIndex::best_claimant(std::span<const NodeId> nodes) const {
  DeviceId best;
  for (const DeviceId id : devices()) {
    if (is_usable(scenario_, id) && claimed(id, nodes) &&
        (!best || device(id).cost.compute < device(best).cost.compute))
      best = id;
  }
  return best;
}

std::vector<DeviceId> LogIndex::fallbacks(StepId step, DeviceId first) const {
  std::vector<DeviceId> others;
  for (const DeviceId id : devices()) {
    if (may_fall_back_ && id != first && is_usable(scenario_, id) && claimed(id, steps[step].nodes) &&
        !barred_.contains({step, id}))
      others.push_back(id);
  }
  std::ranges::sort(others, {}, [&](DeviceId id) { return std::tuple(id == host, device(id).cost.compute, id); });
  return others;
}

std::string_view LogIndex::label_of(NodeId node) const {
  const Model& model = scenario_.model;
  return is_original(node) ? label(model, node) : log_.added_nodes[node.index() - model.nodes.size()].label;
}

std::string LogIndex::op_of(NodeId node) const {
  const Model& model = scenario_.model;
  return is_original(node) ? qualified_op(model.nodes[node]) : log_.added_nodes[node.index() - model.nodes.size()].op;
}

std::string LogIndex::describe_step(StepId step) const {
  const std::span<const NodeId> nodes = steps[step].nodes;
  if (nodes.empty()) return fmt::format("step {} (empty)", step.index());
  return fmt::format("step {} (\"{}\"{})", step.index(), label_of(nodes[0]),
                     nodes.size() > 1 ? fmt::format(" and {} more", nodes.size() - 1) : "");
}

}  // namespace fakenpu
