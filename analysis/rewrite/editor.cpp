#include "analysis/rewrite/editor.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "sim/graph/walk.h"

namespace fakenpu::rewrite {

Editor::Editor(Model model) : model_(std::move(model)) {
  for (const Value& value : model_.values) names_.reserve(value.name);
  for (const Node& node : model_.nodes) names_.reserve(node.name);
}

ValueId Editor::add_value(NodeId replaced, std::string_view op) {
  return model_.values.add({.name = names_.take(fmt::format("{}/{}_output", label(model_, replaced), op))});
}

NodeId Editor::add_node(NodeId replaced, Node node) {
  node.name = names_.take(fmt::format("{}/{}", label(model_, replaced), node.op));
  return replacements_[replaced].emplace_back(model_.nodes.add(std::move(node)));
}

std::vector<NodeId> Editor::replace(NodeId replaced, const Model& piece) {
  IdVector<ValueId, ValueId> outside(piece.values.size());
  const auto connect = [&](const ValueIds& values, const std::vector<ValueId>& ports) {
    for (auto port = ports.begin(); const ValueId value : values) {
      if (value) outside[*port++] = value;
    }
  };
  connect(model_.nodes[replaced].inputs, piece.main().inputs);
  connect(model_.nodes[replaced].outputs, piece.main().outputs);
  for (const NodeId id : piece.main().nodes) {
    Node node = piece.nodes[id];
    for (ValueIds* values : {&node.inputs, &node.outputs}) {
      for (ValueId& value : *values) {
        if (!value) continue;
        if (!outside[value]) outside[value] = add_value(replaced, node.op);
        value = outside[value];
      }
    }
    add_node(replaced, std::move(node));
  }
  return replacements_[replaced];
}

Model Editor::finish() && {
  Graph& graph = model_.main();
  IdVector<ValueId, bool> was_read(model_.values.size());
  for (const NodeId id : graph.nodes) for_each_read(model_.nodes[id], [&](ValueId value) { was_read[value] = true; });
  IdVector<ValueId, bool> is_read(model_.values.size());
  for (const ValueId output : graph.outputs) is_read[output] = true;
  const auto writes_any = [&](NodeId id, const IdVector<ValueId, bool>& values) {
    return std::ranges::any_of(model_.nodes[id].outputs, [&](ValueId output) { return output && values[output]; });
  };

  std::vector<NodeId> reversed;
  const auto keep = [&](NodeId id) {
    reversed.push_back(id);
    for_each_read(model_.nodes[id], [&](ValueId value) { is_read[value] = true; });
  };
  for (const NodeId id : graph.nodes | std::views::reverse) {
    if (const auto found = replacements_.find(id); found != replacements_.end()) {
      for (const NodeId added : found->second | std::views::reverse) {
        if (writes_any(added, is_read)) keep(added);
      }
    } else if (writes_any(id, is_read) || !writes_any(id, was_read)) {
      keep(id);
    }
  }
  graph.nodes.assign(reversed.rbegin(), reversed.rend());
  for (const ValueId input : graph.inputs) is_read[input] = true;
  std::erase_if(graph.initializers, [&](ValueId constant) { return was_read[constant] && !is_read[constant]; });
  return std::move(model_);
}

}  // namespace fakenpu::rewrite
