#include "fuzz/shrink/draft.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "sim/graph/walk.h"
#include "sim/passes/inputs.h"

namespace fakenpu::shrinker {
namespace {

// Old name to new name, or to nothing for what is gone. Names that it does not list stay.
class Renaming {
 public:
  void note(std::string_view before, std::optional<std::string> after) {
    if (after != before) changes_.emplace(before, std::move(after));
  }

  // False if the thing is gone.
  bool follow(std::string& name) const {
    const auto change = changes_.find(name);
    if (change == changes_.end()) return true;
    if (change->second) name = *change->second;
    return change->second.has_value();
  }

  template <class Item, class Name>
  void follow(std::vector<Item>& items, Name name_in) const {
    std::vector<Item> kept;
    for (Item& item : items) {
      if (follow(std::invoke(name_in, item))) kept.push_back(std::move(item));
    }
    items = std::move(kept);
  }

 private:
  std::map<std::string, std::optional<std::string>, std::less<>> changes_;
};

// Copies what the graphs list, in the order in which they list it.
class Compactor {
 public:
  explicit Compactor(Model& from) : from_(from), values_(from.values.size()), graphs_(from.graphs.size()) {}

  Model run() {
    to_.ir_version = from_.ir_version;
    to_.opsets = from_.opsets;
    Graph main = copy_graph(main_graph);
    to_.main() = std::move(main);
    link_captures(to_);
    return std::move(to_);
  }

 private:
  template <class Ids>
  void renumber(Ids& ids) {
    for (ValueId& id : ids) {
      if (!id) continue;
      if (!values_[id]) values_[id] = to_.values.add(std::move(from_.values[id]));
      id = values_[id];
    }
  }

  Graph copy_graph(GraphId id) {
    Graph graph = std::move(from_.graphs[id]);
    renumber(graph.inputs);
    renumber(graph.initializers);
    for (NodeId& node_id : graph.nodes) {
      Node node = std::move(from_.nodes[node_id]);
      node.captures.clear();
      renumber(node.inputs);
      for (Attribute& attribute : node.attributes) {
        auto* body = std::get_if<GraphId>(&attribute.data);
        if (body == nullptr) continue;
        if (!graphs_[*body]) graphs_[*body] = to_.graphs.add(copy_graph(*body));
        *body = graphs_[*body];
      }
      renumber(node.outputs);
      node_id = to_.nodes.add(std::move(node));
    }
    renumber(graph.outputs);
    return graph;
  }

  Model& from_;
  Model to_;
  IdVector<ValueId, ValueId> values_;
  IdVector<GraphId, GraphId> graphs_;
};

IdVector<ValueId, bool> flags_of(const Model& model, const std::vector<ValueId>& values) {
  IdVector<ValueId, bool> flags(model.values.size());
  for (const ValueId value : values) flags[value] = true;
  return flags;
}

using SymbolSizes = std::map<std::string, std::int64_t>;

class Declarations {
 public:
  explicit Declarations(const Annotated& annotated) : annotated_(annotated) {
    for (const auto& run : annotated.recorded) {
      SymbolSizes& sizes = symbols_.emplace_back();
      for (const ValueId input : annotated.model().main().inputs) {
        const auto& dims = annotated.model().values[input].dims;
        if (!dims || !run[input] || run[input].rank() != dims->size()) continue;
        for (std::size_t axis = 0; axis < dims->size(); ++axis) sizes[(*dims)[axis].symbol] = run[input].shape()[axis];
      }
    }
  }

  void correct(ValueId id, Value& value) const {
    const Facts& facts = annotated_.facts[id];
    const Tensor seen = annotated_.any_recorded(id);
    if (!seen && facts.dtype == DType::undefined) return;
    const bool is_new = value.dtype == DType::undefined;
    value.dtype = seen ? seen.dtype() : facts.dtype;
    if ((!is_new && !value.dims) || (!seen && !facts.dims)) return;

    const std::size_t rank = seen ? seen.rank() : facts.dims->size();
    for (const auto& run : annotated_.recorded) {
      if (run[id] && run[id].rank() != rank) return value.dims.reset();
    }
    const bool is_blank = !value.dims || value.dims->size() != rank;
    if (is_blank) value.dims.emplace(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      DeclaredDim& dim = (*value.dims)[axis];
      const Dim inferred = facts.dims && facts.dims->size() == rank ? (*facts.dims)[axis] : Dim();
      if (!is_blank && (!dim.size || inferred.contains(*dim.size)) && fits_runs(id, axis, dim)) continue;
      dim = {inferred.min};
      if (!inferred.is_fixed() || !fits_runs(id, axis, dim)) dim = {};
    }
  }

 private:
  bool fits_runs(ValueId id, std::size_t axis, const DeclaredDim& dim) const {
    for (std::size_t run = 0; run < symbols_.size(); ++run) {
      const Tensor& tensor = annotated_.recorded[run][id];
      if (!tensor || (!dim.size && dim.symbol.empty())) continue;
      const auto symbol = symbols_[run].find(dim.symbol);
      if (!dim.size && symbol == symbols_[run].end()) return false;
      if (tensor.shape()[axis] != (dim.size ? *dim.size : symbol->second)) return false;
    }
    return true;
  }

  const Annotated& annotated_;
  std::vector<SymbolSizes> symbols_;  // by run
};

}  // namespace

Draft::Draft(const Annotated& annotated) : base(annotated), scenario(annotated.scenario), bounds(bounds_of(scenario)) {}

void Draft::replace_uses(ValueId from, ValueId to) {
  for (Node& node : model.nodes) std::ranges::replace(node.inputs, from, to);
  std::vector<ValueId>& outputs = model.main().outputs;
  if (std::ranges::contains(outputs, to)) std::erase(outputs, from);
  for (Graph& graph : model.graphs) std::ranges::replace(graph.outputs, from, to);
}

void Draft::make_input(ValueId value, std::vector<DeclaredDim> dims, const std::vector<Tensor>& tensors) {
  Value& input = model.values[value];
  input.dtype = tensors.empty() ? base.facts[value].dtype : tensors.front().dtype();
  input.dims = std::move(dims);
  model.main().inputs.push_back(value);
  for (std::size_t run = 0; run < tensors.size(); ++run)
    scenario.runs[run].inputs.push_back({input.name, tensors[run]});
}

void Draft::make_constant(ValueId value, GraphId graph, Tensor tensor) {
  Value& constant = model.values[value];
  constant.dtype = tensor.dtype();
  constant.dims = declared_dims(tensor.shape());
  constant.initializer = std::move(tensor);
  std::vector<ValueId>& listed = model.graphs[graph].initializers;
  if (!std::ranges::contains(listed, value)) listed.push_back(value);
}

void Draft::expose_orphans() {
  const auto read = find_read(model);
  for (const NodeId id : model.main().nodes) {
    const ValueIds& outputs = model.nodes[id].outputs;
    if (std::ranges::any_of(outputs, [&](ValueId output) { return output && read[output]; })) continue;
    for (const ValueId output : outputs) {
      if (output && base.needed.values[output]) model.main().outputs.push_back(output);
    }
  }
}

void Draft::prune() {
  IdVector<NodeId, bool> kept(model.nodes.size());
  for (const NodeId id : base.nodes) kept[id] = keeps_unused && !base.needed.nodes[id];
  const Needed needed = find_needed(model, kept);
  const auto was_read = find_read(base.model());
  const auto unused = [&](ValueId value) {
    return !needed.values[value] && !(keeps_unused && value.index() < was_read.size() && !was_read[value]);
  };
  for (Graph& graph : model.graphs) {
    std::erase_if(graph.nodes, [&](NodeId id) { return !needed.nodes[id]; });
    std::erase_if(graph.initializers, unused);
  }
  std::erase_if(model.main().inputs, unused);
}

void Draft::follow_values() {
  const Model& before = base.model();
  const auto is_input = flags_of(model, model.main().inputs);
  const auto is_output = flags_of(model, model.main().outputs);
  Renaming inputs;
  Renaming outputs;
  const auto note = [&](Renaming& renaming, ValueId value, bool stays) {
    renaming.note(before.values[value].name, stays ? std::optional(model.values[value].name) : std::nullopt);
  };
  for (const ValueId value : before.main().inputs) note(inputs, value, is_input[value]);
  for (const NodeId id : before.main().nodes) {
    for (const ValueId value : before.nodes[id].outputs) {
      if (value) note(inputs, value, is_input[value]);
    }
  }
  for (const ValueId value : before.main().outputs) note(outputs, value, is_output[value]);

  inputs.follow(bounds, &InputBounds::name);
  if (bounds != bounds_of(scenario)) scenario.options.bounds = to_string(bounds);
  for (Run& run : scenario.runs) {
    inputs.follow(run.inputs, &Input::name);
    for (const auto& [output, bytes] : std::exchange(run.output_capacity, {})) {
      if (std::string name = output; outputs.follow(name)) run.output_capacity[name] = bytes;
    }
  }
}

void Draft::follow_nodes() {
  IdVector<NodeId, bool> stays(model.nodes.size());
  for (const NodeId id : nested_nodes(model)) stays[id] = true;
  Renaming labels;
  for (const NodeId id : base.nodes) {
    labels.note(label(base.model(), id), stays[id] ? std::optional(std::string(label(model, id))) : std::nullopt);
  }
  for (Profile& device : scenario.devices) {
    if (device.nodes) labels.follow(*device.nodes, std::identity());
  }
}

std::optional<Scenario> Draft::finish() {
  prune();
  if (model.main().outputs.empty() || (model.main().nodes.empty() && !base.nodes.empty())) return std::nullopt;
  follow_values();
  follow_nodes();
  model = Compactor(model).run();
  return std::move(scenario);
}

Bounds bounds_of(const Scenario& scenario) {
  Bounds bounds = bounds_by_input(scenario.model, scenario.options.bounds);
  // An input's own entry cannot leave a dimension open.
  std::erase_if(
      bounds, [](const InputBounds& input) { return std::ranges::contains(input.dims, Dim::unbounded, &Range::max); });
  return bounds;
}

bool redeclare(Annotated& annotated) {
  Model& model = annotated.scenario.model;
  const Declarations declarations(annotated);
  const auto is_input = flags_of(model, model.main().inputs);
  IdVector<ValueId, bool> is_output(model.values.size());
  for (const Graph& graph : model.graphs) {
    for (const ValueId output : graph.outputs) is_output[output] = true;
  }
  for (const ValueId id : model.values.ids()) {
    Value& value = model.values[id];
    if (is_input[id] || value.initializer) continue;
    if (is_output[id] || value.dtype != DType::undefined) declarations.correct(id, value);
  }
  return std::ranges::all_of(model.main().outputs,
                             [&](ValueId output) { return model.values[output].dtype != DType::undefined; });
}

std::vector<DeclaredDim> declared_dims(const Shape& shape) {
  std::vector<DeclaredDim> dims;
  for (const std::int64_t size : shape) dims.push_back({size});
  return dims;
}

}  // namespace fakenpu::shrinker
