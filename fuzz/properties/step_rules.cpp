#include "fuzz/properties/step_rules.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "fuzz/properties/properties.h"
#include "sim/graph/walk.h"

// Judges a device's rules about whole steps from its profile and the log, without the planner's review of its plan.
namespace fakenpu {
namespace {

const Model& model_as_run(const Evidence& evidence) {
  return evidence.planning != nullptr ? evidence.planning->program.model : evidence.scenario.model;
}

const Profile* profile_of(const Evidence& evidence, DeviceId device) {
  return device.index() < evidence.scenario.devices.size() ? &evidence.scenario.devices[device.index()] : nullptr;
}

// Nothing if it cannot be told. `facts_hold` checks the types that our own planner infers.
std::optional<DType> type_as_run(const Evidence& evidence, ValueId value) {
  if (evidence.planning != nullptr) return evidence.planning->program.facts[value].dtype;
  if (!evidence.original(value) || evidence.is_rewritten()) return std::nullopt;
  for (const Truth& truth : evidence.truths) {
    if (!truth.reference.misfit && truth.reference.values[value]) return truth.reference.values[value].dtype();
  }
  return std::nullopt;
}

bool is_outside(const std::optional<std::vector<DType>>& allowed, std::optional<DType> dtype) {
  return allowed && dtype && !std::ranges::contains(*allowed, *dtype);
}

// Once the graph has been made channels last for it, a device must keep its nodes, whatever steps they now form.
bool is_held_to_its_claims(const Evidence& evidence, const Profile& device) {
  return device.layout == Layout::nhwc && (evidence.observation.changed_layout || evidence.observation.prepare_error);
}

// The key of a rule that the step breaks on this device, or nothing.
std::string_view rule_against(const Evidence& evidence, const Profile& device, const LoggedStep& step) {
  if (std::ssize(step.nodes) < device.min_partition_nodes) return "min_partition_nodes";
  if (step.nodes.size() == 1 && std::ranges::contains(device.not_alone, evidence.log->op_of(step.nodes[0])))
    return "not_alone";
  if (!device.constant_partitions && step.inputs.empty()) return "constant_partitions";
  for (const std::span<const ValueId> side : {step.inputs, step.outputs}) {
    for (const ValueId value : side) {
      if (is_outside(device.boundary_dtypes, type_as_run(evidence, value))) return "boundary_dtypes";
    }
  }
  return {};
}

// However a device judges the nodes of a quantised group, what enters and leaves the group must be of its types.
bool has_foreign_type(const Evidence& evidence, const Profile& device, const LoggedStep& step) {
  const auto is_foreign = [&](ValueId value) { return is_outside(device.dtypes, type_as_run(evidence, value)); };
  return device.dtypes &&
         (std::ranges::any_of(step.inputs, is_foreign) || std::ranges::any_of(step.outputs, is_foreign));
}

Judgement stops_in_time(const Evidence& evidence, DeviceId id) {
  const LogIndex& log = *evidence.log;
  const Profile& device = *profile_of(evidence, id);
  const Model& model = model_as_run(evidence);
  // Another runtime shows a device one graph at a time, in which the steps of earlier devices are single nodes.
  const bool is_first = log.is_hosted ? !log.entries.empty() && log.entries[0].device == id : id.index() == 0;
  const bool sees_all = evidence.planning != nullptr || (is_first && !evidence.is_rewritten());
  if (device.stops_at.empty() || !sees_all) return std::nullopt;
  // A runtime may drop or fold a node before it asks. Where the host CPU is in the log, such a node is in no step.
  const bool tells_by_steps = evidence.planning == nullptr && !log.is_hosted;
  std::set<NodeId> in_steps;
  for (const LoggedStep& step : log.steps) in_steps.insert_range(step.nodes);
  const auto was_refused = [&](NodeId node) {
    return std::ranges::any_of(log.entries, [&](const LogEntry& query) {
      return query.device == id && std::ranges::contains(query.refusals, node, &RefusedNode::node);
    });
  };
  // A hosted fake claims or refuses all that it is shown, which a Constant never is.
  const auto was_shown = [&](NodeId node) {
    return !log.is_hosted || log.claimed(id, {&node, 1}) || was_refused(node);
  };
  std::set<ValueId> beyond;
  for (const NodeId node : evidence.planning != nullptr ? nested_nodes(model) : model.main().nodes) {
    if (tells_by_steps && !in_steps.contains(node)) continue;
    bool is_beyond = std::ranges::contains(device.stops_at, qualified_op(model.nodes[node])) && was_shown(node);
    for_each_read(model.nodes[node], [&](ValueId value) { is_beyond |= beyond.contains(value); });
    if (!is_beyond) continue;
    // A refused node comes back once the runtime has inlined the operator at which the device stops.
    if (log.claimed(id, {&node, 1}) && !was_refused(node))
      return broken("stops_at", "\"{}\" claims {}, past where it stops", device.name, describe(model, node));
    beyond.insert_range(model.nodes[node].outputs);
  }
  return std::nullopt;
}

Judgement keeps_few_steps(const Evidence& evidence, DeviceId id) {
  const LogIndex& log = *evidence.log;
  const Profile& device = *profile_of(evidence, id);
  if (!device.max_partitions) return std::nullopt;
  std::size_t most = 0;
  std::map<GraphId, std::set<StepId>> compiled;
  for (const LogEntry& call : log.entries) {
    if (call.device != id || (call.after_layout && is_held_to_its_claims(evidence, device))) continue;
    most = std::max(most, call.groups.size());
    const StepId step = log.step_of(call);
    if (!step || log.is_hosted || (evidence.planning == nullptr && evidence.scenario.model.graphs.size() > 1)) continue;
    std::set<StepId>& steps = compiled[evidence.planning ? evidence.planning->plan.steps[step].graph : main_graph];
    steps.insert(step);
    most = std::max(most, steps.size());
  }
  if (std::cmp_less_equal(most, *device.max_partitions)) return std::nullopt;
  return broken("max_partitions", "\"{}\" has {} steps in one graph, but keeps only {}", device.name, most,
                *device.max_partitions);
}

// The withdrawals of our own planner, in the order in which it made them.
class WithdrawalAudit {
 public:
  explicit WithdrawalAudit(const Evidence& evidence)
      : evidence_(evidence),
        program_(evidence.planning->program),
        model_(program_.model),
        left_(evidence.log->host.index()) {
    for (const LogEntry& call : evidence.log->of_prepare()) {
      if (call.kind == EntryKind::query && profile_of(evidence, call.device))
        left_[call.device].insert_range(call.nodes);
    }
  }

  Judgement run() {
    const Claims& claims = evidence_.planning->claims;
    for (const std::vector<NodeId>& group : program_.quantised_groups) {
      if (std::ranges::contains(claims.whole_groups, group)) {
        if (!must_be_parted(group)) continue;
        return broken("whole group", "the group of {} is kept whole, though its best device takes only a part",
                      describe(model_, group[0]));
      }
      bool is_wanted = false;
      for (const DeviceId device : left_.ids()) is_wanted |= wants_a_part(device, group);
      if (!is_wanted)
        return broken("parted group", "the group of {} is parted for no device", describe(model_, group[0]));
      parted_.insert_range(group);
    }
    for (const auto& [id, rule, nodes] : claims.withdrawals) {
      const Profile* device = profile_of(evidence_, id);
      for (std::size_t i = 0; device != nullptr && i < nodes.size(); ++i) left_[id].erase(nodes[i]);
      if (device != nullptr && has_cause(*device, left_[id], rule, nodes)) continue;
      return broken("given up", "\"{}\" gave up {} for {}, which does not apply", evidence_.log->device(id).name,
                    describe(model_, nodes[0]), rule);
    }
    return std::nullopt;
  }

 private:
  bool wants_a_part(DeviceId device, std::span<const NodeId> group) const {
    const auto claimed = std::ranges::count_if(group, [&](NodeId node) { return left_[device].contains(node); });
    return profile_of(evidence_, device)->fuses && claimed > 0 && claimed < std::ssize(group);
  }

  // The best device with any claim on the group does not fuse its operator, and the host CPU can do the rest.
  bool must_be_parted(std::span<const NodeId> group) const {
    DeviceId best = evidence_.log->host;
    const auto rank = [&](DeviceId device) { return std::pair(evidence_.log->device(device).cost.compute, device); };
    for (const DeviceId device : left_.ids()) {
      const auto is_claimed = [&](NodeId node) { return left_[device].contains(node); };
      if (rank(device) < rank(best) && std::ranges::any_of(group, is_claimed)) best = device;
    }
    if (best == evidence_.log->host || !evidence_.scenario.options.host_cpu || !wants_a_part(best, group)) return false;
    return std::ranges::none_of(group, [&](NodeId node) {
      return std::ranges::contains(*profile_of(evidence_, best)->fuses, qualified_op(model_.nodes[node]), &OpRule::op);
    });
  }

  bool has_cause(const Profile& device, const std::set<NodeId>& kept, std::string_view rule,
                 std::span<const NodeId> nodes) const {
    std::set<ValueId> read;
    std::set<ValueId> written;
    for (const NodeId node : nodes) {
      for_each_read(model_.nodes[node], [&](ValueId value) {
        if (!program_.facts[value].constant) read.insert(value);
      });
      written.insert_range(model_.nodes[node].outputs);
    }
    written.erase(ValueId());
    const auto is_barred = [&](ValueId value) {
      return is_outside(device.boundary_dtypes, program_.facts[value].dtype);
    };
    if (rule == "boundary_dtypes")
      return std::ranges::any_of(read, is_barred) || std::ranges::any_of(written, is_barred);
    if (rule == "constant_partitions") return !device.constant_partitions && std::ranges::includes(written, read);
    if (rule == "min_partition_nodes") return std::ssize(nodes) < device.min_partition_nodes;
    if (rule == "not_alone")
      return nodes.size() == 1 && std::ranges::contains(device.not_alone, qualified_op(model_.nodes[nodes[0]]));
    // Each of the steps that stay is at least as large.
    if (rule == "max_partitions")
      return device.max_partitions && std::ssize(kept) >= *device.max_partitions * std::ssize(nodes);
    return rule == "parted_group" && parted_.contains(nodes[0]);
  }

  const Evidence& evidence_;
  const Program& program_;
  const Model& model_;
  IdVector<DeviceId, std::set<NodeId>> left_;  // claimed, and not yet withdrawn
  std::set<NodeId> parted_;
};

}  // namespace

void apply_step_rules(const Evidence& evidence, LogIndex& log) {
  if (evidence.planning != nullptr) {
    for (const Claims::Withdrawal& gone : evidence.planning->claims.withdrawals) log.withdraw(gone.device, gone.nodes);
  }
  for (const DeviceId id : log.devices()) {
    const Profile* device = profile_of(evidence, id);
    if (device == nullptr || !device->has_step_rules() || evidence.traits.step_rules != Support::yes) continue;
    for (const StepId step : log.steps.ids()) {
      if (device->max_partitions || !rule_against(evidence, *device, log.steps[step]).empty())
        log.bar_fallback(step, id);
    }
  }
}

Judgement step_rules_hold(const Evidence& evidence) {
  if (evidence.traits.step_rules != Support::yes) return std::nullopt;
  const LogIndex& log = *evidence.log;
  for (const LogEntry& call : log.entries) {
    const Profile* device = call.kind == EntryKind::compile ? profile_of(evidence, call.device) : nullptr;
    const StepId step = log.step_of(call);
    if (device == nullptr || !step) continue;
    const bool has_rules = device->has_step_rules() && !is_held_to_its_claims(evidence, *device);
    std::string_view rule = has_rules ? rule_against(evidence, *device, log.steps[step]) : "";
    if (has_foreign_type(evidence, *device, log.steps[step])) rule = "dtypes";
    if (!rule.empty())
      return broken(rule, "{} is on \"{}\", against its rule {}", log.describe_step(step), device->name, rule);
  }
  for (const DeviceId id : IdRange<DeviceId>(log.host.index())) {
    if (auto finding = keeps_few_steps(evidence, id)) return finding;
    if (auto finding = stops_in_time(evidence, id)) return finding;
  }
  return std::nullopt;
}

Judgement planner::withdrawals_have_causes(const Evidence& evidence) {
  const Planning& planning = *evidence.planning;
  const auto lists_fusions = [](const Profile& device) { return device.fuses.has_value(); };
  const bool is_plain = planning.claims.withdrawals.empty() &&
                        std::ranges::none_of(evidence.scenario.devices, lists_fusions) &&
                        planning.claims.whole_groups.size() == planning.program.quantised_groups.size();
  return is_plain ? std::nullopt : WithdrawalAudit(evidence).run();
}

}  // namespace fakenpu
