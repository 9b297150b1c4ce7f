#include <algorithm>

#include "fuzz/properties/labels.h"
#include "fuzz/properties/properties.h"
#include "sim/base/id_table.h"
#include "sim/passes/scopes.h"

// What a case really put to the test.
namespace fakenpu {
namespace {

void count_logged(const LogIndex& log, CheckedWork& work) {
  IdTable<StepId, bool> counted(log.steps.size());
  for (const LogEntry& call : log.entries) {
    const StepId step = log.step_of(call);
    if (call.kind != EntryKind::execute || !call.succeeded() || call.device == log.host || !step) continue;
    work.offloaded = true;
    if (std::exchange(counted[step], true)) continue;
    for (const NodeId node : log.steps[step].nodes) ++work.operators[log.op_of(node)];
  }
}

// Without a log, a node counts if it is placed on a device and a run that succeeded needed it.
void count_reported(const Evidence& evidence, CheckedWork& work) {
  const Model& model = evidence.scenario.model;
  const NodesByLabel nodes(model);
  // The reference has no values for the body of a Scan.
  IdTable<NodeId, bool> is_seen(model.nodes.size());
  for (const NodeId node : planned_nodes(model)) is_seen[node] = true;
  const auto ran = [&](NodeId node) {
    for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
      const auto has_value = [&](ValueId value) { return value && evidence.truths[run].reference.values[value]; };
      const bool is_needed = !node || !is_seen[node] || std::ranges::any_of(model.nodes[node].outputs, has_value);
      if (!evidence.observation.runs[run].error && is_needed) return true;
    }
    return false;
  };
  for (const PlacedStep& step : evidence.observation.steps) {
    for (std::size_t i = 0; i < step.nodes.size() && step.device != host_name; ++i) {
      const NodeId node = nodes.find(step.nodes[i]);
      if (!ran(node)) continue;
      work.offloaded = true;
      if (i < step.ops.size() || node)
        ++work.operators[i < step.ops.size() ? step.ops[i] : qualified_op(model.nodes[node])];
    }
  }
}

}  // namespace

CheckedWork work_checked(const Evidence& evidence) {
  CheckedWork work{.compared = std::ranges::contains(evidence.compared_outputs, true),
                   .shows_offload = evidence.log || !evidence.observation.steps.empty() ||
                                    evidence.traits.fake_devices != Support::unstated};
  evidence.log ? count_logged(*evidence.log, work) : count_reported(evidence, work);
  return work;
}

}  // namespace fakenpu
