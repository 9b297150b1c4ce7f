#include <algorithm>

#include "fuzz/shrink/edits.h"
#include "fuzz/shrink/plain.h"

namespace fakenpu::shrinker {
namespace {

void tidy_values(Draft& draft) {
  auto names = plain_names(draft.model);
  for (const ValueId id : draft.model.values.ids()) draft.model.values[id].name = std::move(names[id]);
}

void tidy_value(Draft& draft, ValueId id) {
  const std::string name = plain_names(draft.model)[id];
  if (!std::ranges::contains(draft.model.values, name, &Value::name)) draft.model.values[id].name = name;
}

void unname_nodes(Draft& draft) {
  for (Node& node : draft.model.nodes) node.name.clear();
}

void tidy_devices(Draft& draft) {
  std::vector<Profile>& devices = draft.scenario.devices;
  for (std::size_t i = 0; i < devices.size(); ++i) devices[i].name = plain_device_name(i);
}

// The names of graphs, the imports that no node uses, and the declared types of intermediates.
void tidy_declarations(Draft& draft) {
  Model& model = draft.model;
  IdVector<ValueId, bool> needs_type(model.values.size());
  for (const GraphId id : model.graphs.ids()) {
    Graph& graph = model.graphs[id];
    graph.name = id == main_graph ? "g" : "body" + std::to_string(id.index());
    for (const auto* values : {&graph.inputs, &graph.outputs, &graph.initializers}) {
      for (const ValueId value : *values) needs_type[value] = true;
    }
  }
  for (const ValueId id : model.values.ids()) {
    if (!needs_type[id]) model.values[id] = {.name = model.values[id].name};
  }
  // Inferred afresh, now that they may be known better.
  for (const ValueId output : model.main().outputs) {
    if (draft.base.producer[output]) model.values[output] = {.name = model.values[output].name};
  }
  std::erase_if(model.opsets, [&](const Opset& opset) {
    return !opset.domain.empty() && !std::ranges::contains(model.nodes, opset.domain, &Node::domain);
  });
}

}  // namespace

Edits tidy_names(const Annotated& annotated) {
  const Edits parts{tidy_values, unname_nodes, tidy_devices, tidy_declarations};
  Edits edits{[=](Draft& draft) {
    for (const Edit& part : parts) part(draft);
  }};
  edits.insert(edits.end(), parts.begin(), parts.end());
  if (annotated.nodes.size() > small_graph_nodes) return edits;
  for (const ValueId id : annotated.model().values.ids())
    edits.emplace_back([=](Draft& draft) { tidy_value(draft, id); });
  return edits;
}

}  // namespace fakenpu::shrinker
