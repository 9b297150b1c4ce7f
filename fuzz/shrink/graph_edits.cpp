#include <algorithm>

#include "fuzz/shrink/edits.h"
#include "scenarios/format/seeded.h"
#include "sim/graph/walk.h"

namespace fakenpu::shrinker {
namespace {

enum class CutAs : std::uint8_t { inferred, fixed };

// Any tensor that the value could have: the recorded one if there is one.
Tensor example_of(const Annotated& base, ValueId value) {
  const Facts& facts = base.facts[value];
  if (Tensor seen = base.any_recorded(value)) return is_container(seen.dtype()) ? Tensor() : seen;
  if (facts.dtype == DType::undefined || is_container(facts.dtype)) return {};
  Shape shape;
  for (const Dim& dim : facts.dims.value_or(Dims(1))) shape.push_back(std::clamp<std::int64_t>(1, dim.min, dim.max));
  if (byte_size(facts.dtype, shape).value_or(SIZE_MAX) > base.scenario.options.max_tensor_bytes) return {};
  return seeded_tensor(facts.dtype, shape, 1);
}

// Feeds the value from outside, with what it held in each run.
bool cut_at(Draft& draft, ValueId value, CutAs how) {
  const Annotated& base = draft.base;
  const Facts& facts = base.facts[value];
  const Tensor example = example_of(base, value);
  if (!example) return false;
  if (facts.constant) {
    draft.make_constant(value, main_graph, example);
    return true;
  }
  std::vector<Tensor> tensors;
  for (const auto& run : base.recorded) {
    const bool fits = run[value] && run[value].rank() == example.rank();
    tensors.push_back(fits && (how == CutAs::inferred || run[value].shape() == example.shape()) ? run[value] : example);
  }
  const Dims inferred = facts.dims && facts.dims->size() == example.rank() ? *facts.dims : Dims(example.rank());
  std::vector<DeclaredDim> dims = declared_dims(example.shape());
  InputBounds bounds{draft.model.values[value].name, {}};
  bool dynamic = false;
  for (std::size_t axis = 0; how == CutAs::inferred && axis < dims.size(); ++axis) {
    const auto is_steady = [&](const Tensor& tensor) { return tensor.shape()[axis] == example.shape()[axis]; };
    bounds.dims.push_back({inferred[axis].min, inferred[axis].max});
    if (inferred[axis].is_fixed() && std::ranges::all_of(tensors, is_steady)) continue;
    dims[axis] = {};
    dynamic = true;
  }
  if (dynamic && !draft.bounds.empty() && facts.is_bounded()) draft.bounds.push_back(std::move(bounds));
  draft.make_input(value, std::move(dims), tensors);
  return true;
}

// Removes nodes of the main graph. What they wrote becomes inputs, and what they read outputs.
void cut(Draft& draft, std::span<const NodeId> removed, CutAs how) {
  Graph& main = draft.model.main();
  IdVector<NodeId, bool> is_removed(draft.model.nodes.size());
  for (const NodeId id : removed) is_removed[id] = true;
  std::erase_if(main.nodes, [&](NodeId id) { return is_removed[id]; });
  std::erase_if(main.outputs, [&](ValueId value) {
    const NodeId producer = draft.base.producer[value];
    return producer && is_removed[producer];
  });
  draft.expose_orphans();
  // Where only dead nodes remain, the model still needs some output.
  if (main.outputs.empty() && !main.inputs.empty()) main.outputs.push_back(main.inputs.front());
  const auto read = find_read(draft.model);
  for (const NodeId id : removed) {
    for (const ValueId output : draft.model.nodes[id].outputs) {
      if (output && read[output] && !cut_at(draft, output, how)) return main.outputs.clear();
    }
  }
}

void remove_node(Draft& draft, NodeId id) { std::erase(draft.model.graphs[draft.base.graph_of[id]].nodes, id); }

// A body cannot be fed from outside, so there the results become constants.
void replace_by_constants(Draft& draft, NodeId id) {
  for (const ValueId output : draft.model.nodes[id].outputs) {
    const Tensor example = output ? example_of(draft.base, output) : Tensor();
    if (example) draft.make_constant(output, draft.base.graph_of[id], example);
    if (output && !example) return draft.model.main().outputs.clear();
  }
  remove_node(draft, id);
}

// The nearest values that the node depends on and that have this type. They lie past a whole quantised group too.
std::vector<ValueId> ancestors_of_type(const Annotated& annotated, NodeId id, DType dtype) {
  constexpr std::size_t visited_max = 16;
  std::vector<ValueId> visited;
  const auto visit = [&](ValueId value) {
    if (visited.size() < visited_max && !std::ranges::contains(visited, value)) visited.push_back(value);
  };
  for_each_read(annotated.model().nodes[id], visit);
  std::vector<ValueId> found;
  for (std::size_t i = 0; i < visited.size(); ++i) {
    if (annotated.facts[visited[i]].dtype == dtype) {
      found.push_back(visited[i]);
    } else if (const NodeId producer = annotated.producer[visited[i]]) {
      for_each_read(annotated.model().nodes[producer], visit);
    }
  }
  return found;
}

// ONNX Runtime wants each output of a body to be a value of that body, and a different one.
bool may_stand_for(const Annotated& annotated, NodeId id, ValueId output, ValueId stand_in) {
  const GraphId graph_id = annotated.graph_of[id];
  const Graph& graph = annotated.model().graphs[graph_id];
  if (graph_id == main_graph || !std::ranges::contains(graph.outputs, output)) return true;
  const NodeId producer = annotated.producer[stand_in];
  const bool local =
      producer ? annotated.graph_of[producer] == graph_id : std::ranges::contains(graph.inputs, stand_in);
  return local && !std::ranges::contains(graph.outputs, stand_in);
}

// Values that the node can read: in a small graph all of its own and of the main graph's inputs, else those one
// step up from `operand`.
std::vector<ValueId> earlier_values(const Annotated& annotated, NodeId id, ValueId operand) {
  const Model& model = annotated.model();
  std::vector<ValueId> values;
  if (annotated.nodes.size() > small_graph_nodes) {
    const NodeId producer = annotated.producer[operand];
    if (producer) for_each_read(model.nodes[producer], [&](ValueId value) { values.push_back(value); });
    return values;
  }
  const Graph& graph = model.graphs[annotated.graph_of[id]];
  values = model.main().inputs;
  if (&graph != &model.main()) values.insert(values.end(), graph.inputs.begin(), graph.inputs.end());
  values.insert(values.end(), graph.initializers.begin(), graph.initializers.end());
  for (std::size_t i = 0; graph.nodes[i] != id; ++i) {
    for (const ValueId output : model.nodes[graph.nodes[i]].outputs) {
      if (output) values.push_back(output);
    }
  }
  return values;
}

bool is_variadic(const Node& node) {
  return node.is("Concat") || node.is("Sum") || node.is("Max") || node.is("Min") || node.is("Mean");
}

}  // namespace

Edits drop_unused(const Annotated& annotated) {
  Edits edits{[](Draft& draft) { draft.keeps_unused = false; }};
  const auto read = find_read(annotated.model());
  const Graph& main = annotated.model().main();
  for (const auto* values : {&main.inputs, &main.initializers}) {
    for (const ValueId value : *values) {
      if (read[value]) continue;
      edits.emplace_back([=](Draft& draft) {
        std::erase(draft.model.main().inputs, value);
        std::erase(draft.model.main().initializers, value);
      });
    }
  }
  return edits;
}

Edits drop_outputs(const Annotated& annotated, std::size_t stretch) {
  Edits edits;
  const std::size_t count = annotated.model().main().outputs.size();
  for (std::size_t first = 0; first < count && stretch < count; first += stretch) {
    edits.emplace_back([=](Draft& draft) {
      std::vector<ValueId>& outputs = draft.model.main().outputs;
      const auto begin = outputs.begin() + static_cast<std::ptrdiff_t>(first);
      outputs.erase(begin, begin + static_cast<std::ptrdiff_t>(std::min(stretch, count - first)));
    });
  }
  return edits;
}

Edits cut_operators(const Annotated& annotated, std::span<const std::string> ops) {
  const Model& model = annotated.model();
  const auto is_listed = [&](NodeId id) { return std::ranges::contains(ops, qualified_op(model.nodes[id])); };
  const auto has_listed = [&](GraphId body) { return std::ranges::any_of(nested_nodes(model, body), is_listed); };
  std::vector<NodeId> removed;
  for (const NodeId id : model.main().nodes) {
    if (is_listed(id) || std::ranges::any_of(bodies(model.nodes[id]), has_listed)) removed.push_back(id);
  }
  return {[=](Draft& draft) { cut(draft, removed, CutAs::inferred); },
          [=](Draft& draft) { cut(draft, removed, CutAs::fixed); }};
}

Edits cut_nodes(const Annotated& annotated, std::size_t stretch) {
  Edits edits;
  const std::size_t count = annotated.model().main().nodes.size();
  for (std::size_t first = 0; first < count && stretch < count; first += stretch) {
    for (const CutAs how : {CutAs::inferred, CutAs::fixed}) {
      if (how == CutAs::fixed && stretch > 1) continue;
      edits.emplace_back([=](Draft& draft) {
        cut(draft, std::span(draft.base.model().main().nodes).subspan(first, std::min(stretch, count - first)), how);
      });
    }
  }
  return edits;
}

Edits bypass_nodes(const Annotated& annotated) {
  Edits edits;
  const Model& model = annotated.model();
  const auto read = find_read(model);
  for (const NodeId id : annotated.nodes) {
    for (const ValueId output : model.nodes[id].outputs) {
      if (!output || !read[output]) continue;
      for (const ValueId stand_in : ancestors_of_type(annotated, id, annotated.facts[output].dtype)) {
        if (!may_stand_for(annotated, id, output, stand_in)) continue;
        for (const bool exposes : {false, true}) {
          edits.emplace_back([=](Draft& draft) {
            draft.replace_uses(output, stand_in);
            if (draft.model.nodes[id].outputs.size() == 1) remove_node(draft, id);
            if (exposes) draft.expose_orphans();
          });
        }
      }
      if (annotated.graph_of[id] == main_graph && annotated.nodes.size() <= small_graph_nodes) {
        edits.emplace_back([=](Draft& draft) { draft.model.main().outputs = {output}; });
      }
    }
    if (annotated.graph_of[id] != main_graph)
      edits.emplace_back([=](Draft& draft) { replace_by_constants(draft, id); });
  }
  return edits;
}

Edits rewire_operands(const Annotated& annotated) {
  Edits edits;
  for (const NodeId id : annotated.nodes) {
    const Node& node = annotated.model().nodes[id];
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const ValueId operand = node.inputs[i];
      if (!operand) continue;
      if (is_variadic(node) && node.inputs.size() > 1) {
        edits.emplace_back([=](Draft& draft) {
          ValueIds& inputs = draft.model.nodes[id].inputs;
          inputs.erase(&inputs[i]);
        });
      }
      for (const ValueId earlier : earlier_values(annotated, id, operand)) {
        if (earlier == operand || annotated.facts[earlier].dtype != annotated.facts[operand].dtype) continue;
        // Else a node would become a case of folding, or get its scale or its axes from the data.
        if (annotated.facts[earlier].constant != annotated.facts[operand].constant) continue;
        edits.emplace_back([=](Draft& draft) { draft.model.nodes[id].inputs[i] = earlier; });
      }
    }
  }
  return edits;
}

}  // namespace fakenpu::shrinker
