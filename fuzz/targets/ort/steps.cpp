#include "fuzz/targets/ort/steps.h"

#include <algorithm>
#include <array>
#include <deque>
#include <set>
#include <unordered_map>

#include "drivers_fake/hosted/nhwc_names.h"
#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

using PartId = Id<struct PartTag>;

struct Precedence {
  IdVector<PartId, std::vector<PartId>> successors;
  IdVector<PartId, int> waits;
  IdVector<PartId, bool> is_in_model;  // false if ONNX Runtime has added all of its nodes
};

void join(PlacedStep& step, const PlacedStep& part) {
  step.nodes.append_range(part.nodes);
  step.ops.append_range(part.ops);
}

// The values of a node that ONNX Runtime has rewritten away count as made by the part that fed it.
Precedence precedence_of(const Model& model, const std::vector<PlacedStep>& parts) {
  std::unordered_map<std::string_view, PartId> part_named;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const std::string& node : parts[i].nodes) part_named.emplace(node, PartId(i));
  }
  Precedence order;
  order.successors.resize(parts.size());
  order.waits.resize(parts.size());
  order.is_in_model.resize(parts.size());
  IdVector<ValueId, PartId> maker(model.values.size());
  IdVector<NodeId, PartId> around(model.nodes.size());
  const auto link = [&](PartId before, PartId after) {
    if (!before || !after || before == after) return;
    order.successors[before].push_back(after);
    ++order.waits[after];
  };
  for (const NodeId id : nested_nodes(model)) {
    const auto named = part_named.find(label(model, id));
    const PartId own = named != part_named.end() ? named->second : PartId();
    if (own) order.is_in_model[own] = true;
    PartId part = own;
    link(around[id], own);
    for_each_read(model.nodes[id], [&](ValueId value) {
      link(maker[value], own);
      if (!part) part = maker[value];
    });
    for (const ValueId output : model.nodes[id].outputs) {
      if (output) maker[output] = part;
    }
    for (const GraphId body : bodies(model.nodes[id])) {
      for (const NodeId inner : model.graphs[body].nodes) around[inner] = own;
    }
  }
  return order;
}

}  // namespace

std::vector<PlacedStep> in_run_order(const Model& model, std::vector<PlacedStep> parts, bool joins_all) {
  Precedence order = precedence_of(model, parts);
  const auto on_host = [&](PartId part) { return parts[part.index()].device == host_name; };
  std::array<std::deque<PartId>, 2> ready;  // on a device, on the host
  std::vector<PartId> added;
  for (const PartId part : order.waits.ids()) {
    if (joins_all && !order.is_in_model[part] && !on_host(part)) {
      added.push_back(part);
    } else if (order.waits[part] == 0) {
      ready[on_host(part)].push_back(part);
    }
  }

  std::vector<PlacedStep> steps;
  const auto append = [&](PartId part) {
    if ((joins_all || on_host(part)) && !steps.empty() && steps.back().device == parts[part.index()].device) {
      join(steps.back(), parts[part.index()]);
    } else {
      steps.push_back(parts[part.index()]);
    }
  };
  for (bool host = false; !ready[0].empty() || !ready[1].empty(); host = !host) {
    for (; !ready[host].empty(); ready[host].pop_front()) {
      append(ready[host].front());
      for (const PartId next : order.successors[ready[host].front()]) {
        if (--order.waits[next] == 0) ready[on_host(next)].push_back(next);
      }
    }
  }
  // Rewriting can remove an edge of the original model, and so leave parts that seem to wait for each other.
  for (const PartId part : order.waits.ids()) {
    if (order.waits[part] > 0) append(part);
  }
  // Nothing tells where a node lies that ONNX Runtime has added, so it must not seem to make a step of its own.
  for (const PartId part : added) {
    const auto first = std::ranges::find(steps, parts[part.index()].device, &PlacedStep::device);
    first != steps.end() ? join(*first, parts[part.index()]) : append(part);
  }
  return steps;
}

bool restore_names(std::vector<PlacedStep>& parts) {
  bool has_any = false;
  for (PlacedStep& part : parts) {
    for (std::size_t i = 0; i < part.nodes.size(); ++i) {
      if (!part.ops[i].starts_with(nhwc_domain)) continue;
      part.ops[i].erase(0, nhwc_domain.size() + 1);
      part.nodes[i].resize(name_before_layout(part.nodes[i]).size());
      has_any = true;
    }
  }
  return has_any;
}

bool shows_transposer(const Model& model, const std::vector<PlacedStep>& parts) {
  const auto before = [&](std::string_view op) {
    std::multiset<std::string_view> labels;
    for (const NodeId node : nested_nodes(model)) {
      if (model.nodes[node].op == op) labels.insert(label(model, node));
    }
    return labels;
  };
  const auto after = [&](std::string_view op) {
    std::multiset<std::string_view> labels;
    for (const PlacedStep& part : parts) {
      for (std::size_t i = 0; i < part.nodes.size(); ++i) {
        if (part.ops[i] == op) labels.insert(part.nodes[i]);
      }
    }
    return labels;
  };
  const auto is_added = [&](std::string_view op) { return !std::ranges::includes(before(op), after(op)); };
  // The Shape of a Transpose becomes a Gather from the Shape of its operand.
  return before("Transpose") != after("Transpose") || is_added("QuantizeLinear") || is_added("Gather");
}

}  // namespace fakenpu
