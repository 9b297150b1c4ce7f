#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "fuzz/shrink/edits.h"
#include "sim/base/unique_names.h"
#include "sim/driver/control_flow.h"
#include "sim/graph/walk.h"

namespace fakenpu::shrinker {
namespace {

template <class List>
void erase_at(List& list, std::size_t position) {
  list.erase(list.begin() + static_cast<std::ptrdiff_t>(position));
}

// Puts the body's nodes in the place of the node. Its outputs from `first_output` on stand for the node's.
void inline_body(Draft& draft, NodeId id, GraphId body_id, std::size_t first_output) {
  Model& model = draft.model;
  const Graph body = model.graphs[body_id];
  Graph& outer = model.graphs[draft.base.graph_of[id]];
  outer.nodes.insert(outer.nodes.erase(std::ranges::find(outer.nodes, id)), body.nodes.begin(), body.nodes.end());
  outer.initializers.insert(outer.initializers.end(), body.initializers.begin(), body.initializers.end());

  // A name need only be unique in its scope, and this scope is gone.
  std::vector<ValueId> moved = body.initializers;
  for (const NodeId inner : body.nodes) {
    moved.insert(moved.end(), model.nodes[inner].outputs.begin(), model.nodes[inner].outputs.end());
  }
  std::erase(moved, ValueId());
  UniqueNames names;
  std::vector<std::string> wanted;
  for (const ValueId value : moved) wanted.push_back(std::exchange(model.values[value].name, ""));
  for (const Value& value : model.values) names.reserve(value.name);
  for (std::size_t i = 0; i < moved.size(); ++i) model.values[moved[i]].name = names.take(wanted[i]);
  const ValueIds outputs = model.nodes[id].outputs;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]) draft.replace_uses(outputs[i], body.outputs[first_output + i]);
  }
}

void run_body_once(Draft& draft, NodeId id) {
  const Node loop = draft.model.nodes[id];
  const GraphId body = body_of(loop);
  const std::vector<ValueId> inputs = draft.model.graphs[body].inputs;
  draft.make_constant(inputs[0], body, Tensor::of_integers(DType::int64, {}, {0}));
  draft.make_constant(inputs[1], body, Tensor::of_integers(DType::boolean, {}, {1}));
  for (std::size_t i = 2; i < inputs.size(); ++i) draft.replace_uses(inputs[i], loop.inputs[i]);
  inline_body(draft, id, body, 1);
}

// The state keeps its first value.
void drop_state(Draft& draft, NodeId id, std::size_t state) {
  Node& loop = draft.model.nodes[id];
  Graph& body = draft.model.graphs[body_of(loop)];
  const ValueId initial = loop.inputs[state + 2];
  draft.replace_uses(body.inputs[state + 2], initial);
  if (loop.outputs[state]) draft.replace_uses(loop.outputs[state], initial);
  erase_at(loop.inputs, state + 2);
  erase_at(loop.outputs, state);
  erase_at(body.inputs, state + 2);
  erase_at(body.outputs, state + 1);
}

void drop_result(Draft& draft, NodeId id, std::size_t position) {
  Node& node = draft.model.nodes[id];
  erase_at(node.outputs, position);
  for (const GraphId body : bodies(node)) {
    erase_at(draft.model.graphs[body].outputs, position + (node.is("Loop") ? 1 : 0));
  }
}

// The branch returns the result of an earlier node of its own.
void propose_earlier_results(const Annotated& annotated, GraphId body_id, Edits& edits) {
  const Graph& body = annotated.model().graphs[body_id];
  if (body.nodes.size() > small_graph_nodes) return;
  for (std::size_t i = 0; i < body.outputs.size(); ++i) {
    for (const NodeId inner : body.nodes) {
      for (const ValueId value : annotated.model().nodes[inner].outputs) {
        if (!value || std::ranges::contains(body.outputs, value)) continue;
        if (annotated.facts[value].dtype != annotated.facts[body.outputs[i]].dtype) continue;
        edits.emplace_back([=](Draft& draft) { draft.model.graphs[body_id].outputs[i] = value; });
      }
    }
  }
}

}  // namespace

Edits simplify_control_flow(const Annotated& annotated) {
  Edits edits;
  const auto read = find_read(annotated.model());
  for (const NodeId id : annotated.nodes) {
    const Node& node = annotated.model().nodes[id];
    if (!node.is_control_flow() || !check_control_flow(annotated.model(), id)) continue;
    const std::size_t states = node.is("Loop") ? annotated.model().graphs[body_of(node)].inputs.size() - 2 : 0;
    for (const GraphId body : bodies(node)) {
      for (const bool exposes : {false, true}) {
        edits.emplace_back([=](Draft& draft) {
          draft.model.nodes[id].is("If") ? inline_body(draft, id, body, 0) : run_body_once(draft, id);
          if (exposes) draft.expose_orphans();
        });
      }
    }
    for (std::size_t i = 0; node.outputs.size() > 1 && i < node.outputs.size(); ++i) {
      if (i < states) {
        edits.emplace_back([=](Draft& draft) { drop_state(draft, id, i); });
      } else if (!node.outputs[i] || !read[node.outputs[i]]) {
        edits.emplace_back([=](Draft& draft) { drop_result(draft, id, i); });
      }
    }
    for (const GraphId body : bodies(node)) propose_earlier_results(annotated, body, edits);
  }
  return edits;
}

}  // namespace fakenpu::shrinker
