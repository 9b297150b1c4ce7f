#include "drivers_fake/profile/support.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "drivers_fake/profile/constraints.h"
#include "sim/base/enum_names.h"
#include "sim/graph/walk.h"
#include "sim/ops/traits.h"

namespace fakenpu {
namespace {

using Verdict = std::optional<Refusal>;

bool is_op(const Node& node, const std::string& op) {
  return node.domain.empty() ? node.op == op : op.ends_with(node.op) && qualified_op(node) == op;
}

bool is_among(const Node& node, const std::vector<std::string>& ops) {
  return std::ranges::any_of(ops, [&](const std::string& op) { return is_op(node, op); });
}

const OpRule* rule_for(const std::vector<OpRule>& rules, const Node& node) {
  const auto rule = std::ranges::find_if(rules, [&](const OpRule& entry) { return is_op(node, entry.op); });
  return rule != rules.end() ? &*rule : nullptr;
}

// An order in which most pairs of names differ without a call to compare their text.
bool comes_before(std::string_view a, std::string_view b) {
  if (a.size() != b.size() || a.empty()) return a.size() < b.size();
  return a.back() != b.back() ? a.back() < b.back() : a < b;
}

ValueId first_host_only(const Node& node, const ValueFacts& facts) {
  ValueId found;
  const auto look_at = [&](ValueId value) {
    if (value && !found && is_host_only(facts[value].dtype)) found = value;
  };
  for_each_read(node, look_at);
  std::ranges::for_each(node.outputs, look_at);
  return found;
}

class Judge {
 public:
  Judge(const Profile& profile, const Query& query, bool host_cpu)
      : profile_(profile),
        query_(query),
        host_cpu_(host_cpu),
        index_(query),
        limits_values_(profile.dtypes || profile.shapes != Shapes::dynamic || profile.max_rank || profile.max_dim ||
                       !profile.empty_tensors) {
    if (profile.nodes) {
      listed_.assign(profile.nodes->begin(), profile.nodes->end());
      std::ranges::sort(listed_, comes_before);
    }
    if (!profile.stops_at.empty()) find_stops();
    if (profile.control_flow != ControlFlow::bodies && query.model.graphs.size() > 1) {
      in_body_.assign(query.model.nodes.size(), true);
      for (const NodeId id : query.model.main().nodes) in_body_[id.index()] = false;
    }
  }

  Verdict answer(NodeId id) const {
    Verdict verdict = on_its_own(id);
    if (verdict && !profile_.ops.empty()) index_.note_refusal(id);
    return verdict;
  }

  bool fuses(std::span<const NodeId> group) const { return bool(group_of(group[0]).op); }

 private:
  Verdict on_its_own(NodeId id) const {
    if (!in_body_.empty() && in_body_[id.index()]) {
      return Refusal{"control_flow", profile_.control_flow == ControlFlow::whole
                                         ? "the device takes a node inside If or Loop only with the whole If or Loop"
                                         : "the device takes no node inside If or Loop"};
    }
    if (profile_.nodes && !std::ranges::binary_search(listed_, label(query_.model, id), comes_before)) {
      return Refusal{"nodes", "not in the device's list of nodes"};
    }
    if (!stop_of_.empty() && stop_of_[id])
      return Refusal{"stops_at", "the device takes nothing from " + describe(query_.model, stop_of_[id]) + " on"};
    return by_operator(id);
  }

  void find_stops() {
    const Model& model = query_.model;
    stop_of_.resize(model.nodes.size());
    IdVector<ValueId, NodeId> stop_before(model.values.size());
    for (const NodeId id : nested_nodes(model)) {
      const Node& node = model.nodes[id];
      NodeId& stop = stop_of_[id];
      const bool is_opaque = node.domain == opaque_domain;
      if (is_opaque ? std::ranges::contains(profile_.stops_at, node.op) : is_among(node, profile_.stops_at)) stop = id;
      for_each_read(node, [&](ValueId value) { stop = stop ? stop : stop_before[value]; });
      for (const ValueId output : node.outputs) {
        if (output) stop_before[output] = stop;
      }
    }
  }

  // The node's quantised group, unless the device would take its nodes one by one.
  GraphIndex::Group group_of(NodeId id) const {
    const GraphIndex::Group group = index_.group_of(id);
    if (!group.op || !profile_.fuses) return group;
    const auto [known, is_new] = fused_.try_emplace(group.op);
    if (is_new) {
      const Node& op = query_.model.nodes[group.op];
      const OpRule* rule = rule_for(*profile_.fuses, op);
      known->second = rule != nullptr && !check_constraints(rule->constraints, {query_, index_, op, group, host_cpu_});
    }
    return known->second ? group : GraphIndex::Group();
  }

  Verdict by_operator(NodeId id) const {
    const Node& node = query_.model.nodes[id];
    if (const ValueId value = first_host_only(node, query_.facts)) {
      return Refusal{"host_only", describe(query_, value) + ", which stays on the CPU", value};
    }
    const bool control_flow = node.is_control_flow();
    if (control_flow && profile_.control_flow != ControlFlow::whole) {
      return Refusal{"control_flow", profile_.control_flow == ControlFlow::bodies
                                         ? "the device takes only the nodes inside " + node.op
                                         : "the device takes no " + node.op};
    }
    if (is_among(node, profile_.except)) {
      return Refusal{"except", qualified_op(node) + " is not supported"};
    }
    const NodeView view{query_, index_, node, group_of(id), host_cpu_};
    // The operator's rules speak for all of a fused group.
    const bool is_fused_away = profile_.fuses && view.group.op && view.group.op != id;
    const OpRule* rule = is_fused_away ? nullptr : rule_for(profile_.ops, node);
    if (rule == nullptr && !is_fused_away && !profile_.all_ops && !control_flow) {
      return Refusal{"ops", qualified_op(node) + " is not supported"};
    }
    if (limits_values_) {
      if (Verdict refusal = by_values(view)) return refusal;
    }
    if (rule != nullptr) {
      if (Verdict refusal = check_constraints(rule->constraints, view)) return refusal;
    }
    return control_flow ? by_bodies(node) : std::nullopt;
  }

  Verdict by_values(const NodeView& view) const {
    const Node& node = view.node;
    const bool converts_in_group = view.group.op && (node.op == "QuantizeLinear" || node.op == "DequantizeLinear");
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const ValueId input = node.inputs[i];
      if (!input) continue;
      // A group's constant scales and zero points are part of its types, and no tensors on the device.
      const bool is_parameter = converts_in_group && i > 0;
      if (query_.facts[input].constant && (is_parameter || is_index_operand(node, i))) continue;
      if (Verdict refusal = by_value(view.operand(input).value)) return refusal;
    }
    for (const ValueId captured : node.captures) {
      // Only the node inside that reads a constant knows whether it is an index operand.
      if (query_.facts[captured].constant) continue;
      if (Verdict refusal = by_value(captured)) return refusal;
    }
    for (const ValueId output : node.outputs) {
      if (!output) continue;
      if (Verdict refusal = by_value(view.operand(output).value)) return refusal;
    }
    return std::nullopt;
  }

  Verdict by_value(ValueId value) const {
    const Facts& facts = query_.facts[value];
    const auto refuse = [&](const char* rule, const std::string& cause) {
      return Refusal{rule, describe(query_, value) + cause, value};
    };
    if (profile_.dtypes && !std::ranges::contains(*profile_.dtypes, facts.dtype)) {
      return refuse("dtypes", facts.dtype == DType::undefined
                                  ? ", and the device must know its type"
                                  : fmt::format(", and the device takes no {}", name_of(facts.dtype)));
    }
    if (Verdict refusal = check_shapes(profile_.shapes, query_, value)) return refusal;
    if (profile_.max_rank && (!facts.dims || std::cmp_greater(facts.dims->size(), *profile_.max_rank))) {
      return refuse("max_rank", fmt::format(", and the device needs a rank of at most {}", *profile_.max_rank));
    }
    if (!facts.dims) return std::nullopt;
    for (const Dim& dim : *facts.dims) {
      if (profile_.max_dim && dim.min > *profile_.max_dim) {
        return refuse("max_dim", fmt::format(", and the device takes no dimension above {}", *profile_.max_dim));
      }
      if (!profile_.empty_tensors && dim.max == 0) {
        return refuse("empty_tensors", ", and the device takes no empty tensors");
      }
    }
    return std::nullopt;
  }

  // The refusal keeps the inner node's rule, since that is the one to relax.
  Verdict by_bodies(const Node& node) const {
    for (const GraphId body : bodies(node)) {
      for (const NodeId inner : query_.model.graphs[body].nodes) {
        if (Verdict refusal = by_operator(inner)) {
          refusal->reason = fmt::format("node \"{}\" inside: {}", label(query_.model, inner), refusal->reason);
          return refusal;
        }
      }
    }
    return std::nullopt;
  }

  const Profile& profile_;
  const Query& query_;
  bool host_cpu_;
  mutable GraphIndex index_;
  bool limits_values_;
  std::vector<std::string_view> listed_;  // sorted
  std::vector<bool> in_body_;             // by node; empty where it makes no difference
  IdVector<NodeId, NodeId> stop_of_;      // the node of `stops_at` that each depends on; empty if there are none
  mutable std::map<NodeId, bool> fused_;  // by the operator of a group
};

}  // namespace

std::vector<std::optional<Refusal>> judge_nodes(const Profile& profile, const Query& query, bool host_cpu) {
  const Judge judge(profile, query, host_cpu);
  std::vector<Verdict> verdicts;
  verdicts.reserve(query.nodes.size());
  for (const NodeId id : query.nodes) verdicts.push_back(judge.answer(id));
  return verdicts;
}

std::vector<bool> unfused_groups(const Profile& profile, const Query& query, bool host_cpu) {
  std::vector<bool> unfused(query.quantised_groups.size());
  if (!profile.fuses || unfused.empty()) return unfused;
  const Judge judge(profile, query, host_cpu);
  for (std::size_t i = 0; i < unfused.size(); ++i) unfused[i] = !judge.fuses(query.quantised_groups[i]);
  return unfused;
}

}  // namespace fakenpu
