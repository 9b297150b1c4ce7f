#include "fuzz/properties/precisions.h"

#include <algorithm>
#include <utility>

#include "fuzz/properties/half_nodes.h"
#include "fuzz/properties/labels.h"
#include "sim/graph/walk.h"

namespace fakenpu {

using rounding::Precision;
using rounding::Precisions;

namespace {

// One kernel computes all of a Scan for the reference, though a device may have had the nodes of its body.
Precisions spread_to_owners(Precisions precisions, const Model& model) {
  const auto is_half = [&](NodeId node) { return precisions[node] == Precision::half; };
  const auto has_half = [&](GraphId body) { return std::ranges::any_of(nested_nodes(model, body), is_half); };
  for (const NodeId id : model.nodes.ids()) {
    const Node& node = model.nodes[id];
    if (!node.is_control_flow() && std::ranges::any_of(bodies(node), has_half)) precisions[id] = Precision::half;
  }
  return precisions;
}

Precisions half_on_half_devices(const Evidence& evidence) {
  Precisions precisions(evidence.scenario.model.nodes.size(), Precision::own_type);
  for (const NodeId node : nodes_on_half_devices(evidence)) precisions[node] = Precision::half;
  return spread_to_owners(std::move(precisions), evidence.scenario.model);
}

// A runtime may write a refused operator out in simpler ones. A fake then computes those, which round otherwise.
bool has_inlined_nodes(const LogIndex& log) {
  const auto is_inlined = [&](NodeId node) {
    if (log.is_original(node)) return false;
    const auto& op = log.op_of(node);
    return !op.ends_with("DequantizeLinear") && op != "Transpose" && !op.contains("nhwc");
  };
  return std::ranges::any_of(log.entries, [&](const LogEntry& call) {
    return call.kind == EntryKind::compile && std::ranges::any_of(call.nodes, is_inlined);
  });
}

}  // namespace

Precisions stated_precisions(const Evidence& evidence) {
  const Model& model = evidence.scenario.model;
  if (has_untraced_half(evidence)) return {model.nodes.size(), Precision::half};
  if (evidence.traits.rounding != Rounding::float16) return half_on_half_devices(evidence);
  Precisions precisions(model.nodes.size(), Precision::half);
  // A rewritten graph may have a node's work elsewhere than its name.
  if (evidence.is_rewritten()) return precisions;
  const NodesByLabel nodes(model);
  // Devices come last, since a copy of a node on the host CPU may run on one.
  for (const bool on_host : {true, false}) {
    for (const PlacedStep& step : evidence.observation.steps) {
      if ((step.device == host_name) != on_host) continue;
      for (const std::string& name : step.nodes) {
        if (const NodeId node = nodes.find(name)) precisions[node] = on_host ? Precision::own_type : Precision::half;
      }
    }
  }
  // Runtimes copy these under new names.
  for (const NodeId node : model.nodes.ids()) {
    if (model.nodes[node].op == "DequantizeLinear") precisions[node] = Precision::half;
  }
  return spread_to_owners(std::move(precisions), model);
}

std::optional<Precisions> measured_precisions(const Evidence& evidence, std::size_t run) {
  if (evidence.traits.rounding != Rounding::float32 || !evidence.log || evidence.is_rewritten()) return std::nullopt;
  if (has_untraced_half(evidence) || has_inlined_nodes(*evidence.log)) return std::nullopt;
  const auto& expected = evidence.truths[run].reference.values;
  Scenario probe = evidence.scenario;
  probe.runs = {evidence.scenario.runs[run]};
  Model& model = probe.model;
  // A compiled model has its defaults as constants, which a kernel may pack, and then rounds otherwise.
  std::erase_if(model.main().inputs, [&](ValueId input) {
    const Value& value = model.values[input];
    return probe.reload != Reload::never && value.initializer &&
           !std::ranges::contains(probe.runs[0].inputs, value.name, &Input::name);
  });
  std::vector<ValueId>& outputs = model.main().outputs;
  outputs.clear();
  for (const NodeId node : model.main().nodes) {
    for (const ValueId value : model.nodes[node].outputs) {
      if (!value || !expected[value]) continue;
      outputs.push_back(value);
      model.values[value].dtype = expected[value].dtype();
    }
  }
  if (outputs.empty()) return std::nullopt;
  const Observation seen = observe(evidence.target, probe, Experiment{.without_devices = true});
  if (seen.runs.empty() || seen.runs[0].error || seen.runs[0].outputs.size() != outputs.size()) return std::nullopt;

  IdVector<ValueId, bool> differs(model.values.size());
  for (std::size_t i = 0; i < outputs.size(); ++i)
    differs[outputs[i]] = seen.runs[0].outputs[i] != expected[outputs[i]];
  Precisions precisions = half_on_half_devices(evidence);
  IdVector<ValueId, bool> inexact(model.values.size());
  for (const NodeId id : model.main().nodes) {
    const Node& node = model.nodes[id];
    bool same = node.captures.empty();
    bool exact_operands = bodies(node).empty();
    for_each_read(node, [&](ValueId value) {
      same = same && !differs[value];
      exact_operands = exact_operands && !inexact[value];
    });
    for (const ValueId value : node.outputs) same = same && (!value || (expected[value] && !differs[value]));
    // A fake in half precision rounds as the reference does, but only if it gets the reference's operands.
    if (precisions[id] == Precision::half) same = exact_operands;
    if (same) precisions[id] = Precision::same_bits;
    // Behind a DequantizeLinear, the reference only guesses which nodes such a fake rounds.
    for (const ValueId value : node.outputs) {
      if (value) inexact[value] = !same || !exact_operands || node.op == "DequantizeLinear";
    }
  }
  if (!std::ranges::contains(precisions, Precision::same_bits)) return std::nullopt;
  return precisions;
}

}  // namespace fakenpu
