#include <algorithm>
#include <map>

#include "fuzz/shrink/edits.h"
#include "fuzz/shrink/plain.h"
#include "sim/base/unique_names.h"
#include "sim/graph/walk.h"

namespace fakenpu::shrinker {
namespace {

using Refusals = IdVector<NodeId, std::optional<Refusal>>;

Profile taking_all(Profile device) {
  device.all_ops = true;
  device.ops.clear();
  device.except.clear();
  device.nodes.reset();
  return device;
}

// The device names the nodes that it claims, and so goes on claiming them when their operators change.
void claim_by_name(const Annotated& base, const Refusals& refusals, Profile& device) {
  device = taking_all(device);
  std::vector<std::string> claimed;
  for (const NodeId id : base.nodes) {
    if (!refusals[id]) claimed.emplace_back(label(base.model(), id));
  }
  if (claimed.size() < base.nodes.size()) device.nodes = std::move(claimed);
}

// What the device's lists of operators and nodes refuse, its other keys aside.
Refusals refusals_by_lists(const Annotated& base, Profile device) {
  for (const auto reset : profile_resets()) reset(device);
  Refusals refusals = base.refusals(device);
  for (std::optional<Refusal>& refusal : refusals) {
    if (refusal && refusal->rule == "control_flow") refusal.reset();
  }
  return refusals;
}

bool lists_op(const Profile& device, std::string_view op) {
  return (device.all_ops || std::ranges::contains(device.ops, op, &OpRule::op)) &&
         !std::ranges::contains(device.except, op);
}

// The node keeps its first output, which stands for the others too.
void set_operator(Draft& draft, NodeId id, std::string_view op, const ValueIds& operands) {
  const ValueIds outputs = draft.model.nodes[id].outputs;
  const auto* kept = std::ranges::find_if(outputs, [](ValueId output) { return static_cast<bool>(output); });
  if (kept == outputs.end()) return;
  draft.model.nodes[id] = {
      .op = std::string(op), .name = draft.model.nodes[id].name, .inputs = operands, .outputs = {*kept}};
  for (const ValueId output : outputs) {
    if (output && output != *kept) draft.replace_uses(output, *kept);
  }
  if (draft.model.opset("") == 0) draft.model.opsets.push_back({"", 21});
}

void replace_operator(Draft& draft, NodeId id, std::string_view op, const ValueIds& operands) {
  const std::string before = qualified_op(draft.model.nodes[id]);
  for (Profile& device : draft.scenario.devices) {
    if (lists_op(device, before) != lists_op(device, op)) {
      claim_by_name(draft.base, refusals_by_lists(draft.base, device), device);
    }
  }
  set_operator(draft, id, op, operands);
}

ValueIds distinct_reads(const Node& node) {
  ValueIds reads;
  for_each_read(node, [&](ValueId value) {
    if (!std::ranges::contains(reads, value)) reads.push_back(value);
  });
  return reads;
}

// The same edges and the same claims, on one float: after this no type or shape stands in an edit's way.
void make_skeleton(Draft& draft) {
  const Annotated& base = draft.base;
  Model& model = draft.model;
  for (Profile& device : draft.scenario.devices) {
    claim_by_name(base, base.refusals(device), device);
    device.dtypes.reset();
    device.max_rank.reset();
  }
  draft.bounds.clear();
  model.main().inputs.clear();
  for (Run& run : draft.scenario.runs) run.inputs.clear();
  UniqueNames names;
  for (const Value& value : model.values) names.reserve(value.name);
  const ValueId input = model.values.add({.name = names.take("x")});
  const Tensor one = counting_tensor(DType::float32, {1});
  draft.make_input(input, declared_dims({1}), std::vector(draft.scenario.runs.size(), one));

  const auto is_computed = [&](ValueId value) { return base.producer[value] && !base.facts[value].constant; };
  std::erase_if(model.main().outputs, [&](ValueId value) { return !is_computed(value); });
  for (const NodeId id : model.main().nodes) {
    ValueIds operands;
    for (const ValueId value : distinct_reads(base.model().nodes[id])) {
      if (!is_computed(value)) continue;
      const ValueIds& siblings = model.nodes[base.producer[value]].outputs;
      if (!std::ranges::contains(operands, siblings.front())) operands.push_back(siblings.front());
    }
    if (operands.empty()) operands.push_back(input);
    set_operator(draft, id, operands.size() == 1 ? "Relu" : operands.size() == 2 ? "Add" : "Sum", operands);
  }
}

// Gives the plain nodes an operator for each set of devices that claims them, so that `ops` lists can say it all.
void claim_by_ops(Draft& draft) {
  const Annotated& base = draft.base;
  std::vector<Refusals> refusals;
  for (const Profile& device : base.scenario.devices) refusals.push_back(refusals_by_lists(base, device));
  std::map<std::vector<bool>, std::size_t> ranks;
  for (const NodeId id : base.nodes) {
    Node& node = draft.model.nodes[id];
    if (!plain_rank(node) || node.inputs.size() > 2) continue;
    std::vector<bool> claimants;
    for (const Refusals& of_device : refusals) claimants.push_back(!of_device[id]);
    const std::size_t rank = ranks.try_emplace(claimants, ranks.size()).first->second % plain_unary_ops.size();
    if (base.facts[node.inputs[0]].dtype != DType::float32) continue;
    node.op = node.inputs.size() == 1 ? plain_unary_ops[rank] : plain_binary_ops[rank];
  }
  for (std::size_t i = 0; i < refusals.size(); ++i) {
    Profile& device = draft.scenario.devices[i];
    device = taking_all(device);
    if (std::ranges::none_of(base.nodes, [&](NodeId id) { return refusals[i][id].has_value(); })) continue;
    device.all_ops = false;
    for (const NodeId id : base.nodes) {
      const std::string op = qualified_op(draft.model.nodes[id]);
      if (refusals[i][id] || draft.model.nodes[id].is_control_flow()) continue;
      if (!lists_op(device, op)) device.ops.push_back({op});
    }
  }
}

// Rules on types and shapes give way to a list of what they let through.
void spell_out_rules(Draft& draft, std::size_t position) {
  Profile& device = draft.scenario.devices[position];
  claim_by_name(draft.base, draft.base.refusals(device), device);
  device.dtypes.reset();
  device.max_rank.reset();
  device.shapes = Shapes::dynamic;
}

}  // namespace

Edits reduce_to_skeleton(const Annotated& /*annotated*/) { return {make_skeleton}; }

Edits simplify_operators(const Annotated& annotated) {
  constexpr std::size_t reads_max = 4;
  Edits edits;
  for (const NodeId id : annotated.nodes) {
    const auto propose = [&](std::string_view op, const ValueIds& operands) {
      edits.emplace_back([=](Draft& draft) { replace_operator(draft, id, op, operands); });
    };
    ValueIds reads = distinct_reads(annotated.model().nodes[id]);
    reads.resize(std::min(reads.size(), reads_max));
    const auto is_plain = [&](ValueId value) { return annotated.facts[value].dtype == DType::float32; };
    for (const ValueId value : reads) propose(is_plain(value) ? "Relu" : "Identity", {value});
    for (std::size_t i = 0; i < reads.size(); ++i) {
      for (std::size_t j = i + 1; j < reads.size(); ++j) {
        if (is_plain(reads[i]) && is_plain(reads[j])) propose("Add", {reads[i], reads[j]});
      }
    }
  }
  return edits;
}

Edits claim_by_operator(const Annotated& annotated) {
  Edits edits;
  for (std::size_t i = 0; i < annotated.scenario.devices.size(); ++i) {
    edits.emplace_back([=](Draft& draft) { spell_out_rules(draft, i); });
  }
  edits.emplace_back(claim_by_ops);
  return edits;
}

}  // namespace fakenpu::shrinker
