#include "fuzz/shrink/expectations.h"

#include <algorithm>

#include "sim/graph/walk.h"

namespace fakenpu::shrinker {
namespace {

NodeId node_called(const Annotated& annotated, std::string_view name) {
  const auto found = std::ranges::find(annotated.nodes, name, [&](NodeId id) { return label(annotated.model(), id); });
  return found == annotated.nodes.end() ? NodeId() : *found;
}

const Profile* device_called(const Annotated& annotated, std::string_view name) {
  const auto found = std::ranges::find(annotated.scenario.devices, name, &Profile::name);
  return found == annotated.scenario.devices.end() ? nullptr : &*found;
}

// All that decides where a node can go, as text to compare: its operator, whether it is needed or folded, and
// whether the device claims it or else by which rule it refuses.
std::string standing(const Annotated& annotated, NodeId id, const Profile* device) {
  if (!id) return "absent";
  const Node& node = annotated.model().nodes[id];
  std::string text = qualified_op(node) + (annotated.needed.nodes[id] ? " needed" : " dead");
  for (const ValueId output : node.outputs) text += output && annotated.facts[output].constant ? " folded" : "";
  if (device != nullptr) text += " on " + annotated.refusals(*device)[id].value_or(Refusal{"it"}).rule;
  return text;
}

std::string standing(const Annotated& annotated, std::string_view node, std::string_view device) {
  return standing(annotated, node_called(annotated, node), device_called(annotated, device));
}

// Which operands are constant or of a fixed shape.
std::string foldability(const Annotated& annotated, std::string_view name) {
  const NodeId id = node_called(annotated, name);
  std::string text = standing(annotated, id, nullptr);
  if (!id) return text;
  for_each_read(annotated.model().nodes[id], [&](ValueId value) {
    text += annotated.facts[value].constant ? 'c' : annotated.facts[value].is_fixed() ? 'f' : 'd';
  });
  return text;
}

// The model must go on computing the very tensor that the expected values were written for.
bool computes_the_same(const Annotated& before, std::size_t run_before, const Annotated& after, std::size_t run_after,
                       const ExpectedOutput& expected) {
  const auto output_in = [&](const Annotated& annotated) {
    const auto& outputs = annotated.model().main().outputs;
    const auto found =
        std::ranges::find(outputs, expected.name, [&](ValueId id) { return annotated.model().values[id].name; });
    return found == outputs.end() ? ValueId() : *found;
  };
  const ValueId was = output_in(before);
  const ValueId is = output_in(after);
  if (!was || !is) return !was && !is;
  const Tensor& old_tensor = before.recorded[run_before][was];
  const Tensor& new_tensor = after.recorded[run_after][is];
  return standing(before, before.producer[was], nullptr) == standing(after, after.producer[is], nullptr) &&
         (expected.values ? old_tensor == new_tensor : old_tensor.shape() == new_tensor.shape());
}

// The operator of each node that no device claims, sorted.
std::vector<std::string> unclaimed_ops(const Annotated& annotated) {
  IdVector<NodeId, bool> claimed(annotated.model().nodes.size());
  for (const Profile& device : annotated.scenario.devices) {
    const auto refusals = annotated.refusals(device);
    for (const NodeId id : annotated.nodes) claimed[id] = claimed[id] || !refusals[id];
  }
  std::vector<std::string> ops;
  for (const NodeId id : annotated.nodes) {
    if (!claimed[id]) ops.push_back(qualified_op(annotated.model().nodes[id]));
  }
  std::ranges::sort(ops);
  return ops;
}

// Taking support away makes any model need the host CPU.
bool loses_support(const Annotated& before, const Annotated& after) {
  return (after.scenario.devices.empty() && !before.scenario.devices.empty()) ||
         !std::ranges::includes(unclaimed_ops(before), unclaimed_ops(after));
}

bool is_failure(std::optional<Status> status) { return status && status != Status::ok; }

// A failure or a fallback is expected because of the devices, the options and the inputs, so these must stay.
bool has_same_setup(const Scenario& before, const Scenario& after) {
  const auto same_run = [](const Run& a, const Run& b) {
    const auto is_kept = [&](const Input& input) {
      const auto old = std::ranges::find(a.inputs, input.name, &Input::name);
      return old == a.inputs.end() || old->tensor == input.tensor;
    };
    return a.output_capacity == b.output_capacity && std::ranges::all_of(b.inputs, is_kept);
  };
  return before.devices == after.devices && before.options == after.options &&
         std::equal(after.runs.begin(), after.runs.end(), before.runs.begin(), same_run);
}

bool run_keeps_its_meaning(const Annotated& before, const Annotated& after, std::size_t position) {
  const RunExpectation& expect = after.scenario.runs[position].expect;
  const bool wants_trouble = is_failure(expect.status) || !expect.message.empty() || expect.fallbacks > 0;
  if (wants_trouble && !has_same_setup(before.scenario, after.scenario)) return false;
  return std::ranges::all_of(expect.outputs, [&](const ExpectedOutput& output) {
    // Earlier runs may have gone.
    for (std::size_t old = position; old < before.scenario.runs.size(); ++old) {
      if (std::ranges::contains(before.scenario.runs[old].expect.outputs, output) &&
          computes_the_same(before, old, after, position, output)) {
        return true;
      }
    }
    return false;
  });
}

}  // namespace

bool expectations_keep_their_meaning(const Annotated& before, const Annotated& after) {
  const PrepareExpectation& expect = after.scenario.expect;
  if (before.scenario.expect != expect) return true;  // the edit dropped some, and did nothing else
  if ((is_failure(expect.status) || !expect.message.empty()) && !has_same_setup(before.scenario, after.scenario)) {
    return false;
  }
  if ((expect.status || expect.steps.contains(std::string(host_name))) && loses_support(before, after)) return false;
  for (const auto& [node, device] : expect.placement) {
    if (standing(before, node, device) != standing(after, node, device)) return false;
  }
  for (const auto& [device, count] : expect.steps) {
    if (device_called(before, device) != nullptr && device_called(after, device) == nullptr) return false;
  }
  for (const std::string& node : expect.folded) {
    if (foldability(before, node) != foldability(after, node)) return false;
  }
  for (std::size_t run = 0; run < after.scenario.runs.size(); ++run) {
    if (!run_keeps_its_meaning(before, after, run)) return false;
  }
  return true;
}

}  // namespace fakenpu::shrinker
