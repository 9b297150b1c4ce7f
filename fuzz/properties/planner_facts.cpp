#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <string_view>
#include <vector>

#include "fuzz/properties/properties.h"
#include "sim/base/enum_names.h"
#include "sim/graph/walk.h"
#include "sim/passes/program.h"

// Holds what our own planner inferred and folded against the reference.
namespace fakenpu::planner {
namespace {

bool admits_items(const Facts& facts, const Tensor& tensor) {
  if (facts.dtype == DType::map || facts.parts.empty()) return true;
  return std::ranges::all_of(tensor.items(), [&](const Tensor& item) {
    const Facts& part = facts.parts[0];
    return item.dtype() == part.dtype && part.admits(item.shape()) && admits_items(part, item);
  });
}

Judgement facts_cover(const Program& program, ValueId value, const Tensor& tensor, std::size_t run) {
  const Facts& facts = program.facts[value];
  const std::string& name = program.model.values[value].name;
  if (!tensor || facts.dtype == DType::undefined) return std::nullopt;
  // An optional that a Loop carries may or may not have given way to its item.
  if ((facts.dtype == DType::optional) != (tensor.dtype() == DType::optional)) return std::nullopt;
  if (tensor.dtype() != facts.dtype || !facts.admits(tensor.shape())) {
    return broken("inferred shape", "run {}: \"{}\" is {}{}, but was inferred as {}", run + 1, name,
                  name_of(tensor.dtype()), to_string(tensor.shape()), to_string(facts));
  }
  const bool has_storage = tensor.bytes().data() != nullptr;
  if (has_storage && !admits_items(facts, tensor))
    return broken("inferred items", "run {}: \"{}\" holds an item that was not inferred of it", run + 1, name);
  if (facts.value && has_storage && facts.value != tensor)
    return broken("inferred constant", "run {}: \"{}\" is not the constant that the plan takes it for", run + 1, name);
  const bool has_elements = facts.elements && has_storage;
  for (std::size_t i = 0; has_elements && i < std::min(facts.elements->size(), tensor.size()); ++i) {
    if (!(*facts.elements)[i].contains(tensor.integer(i))) {
      return broken("inferred elements", "run {}: element {} of \"{}\" is {}, but was inferred as {}", run + 1, i, name,
                    tensor.integer(i), to_string((*facts.elements)[i]));
    }
  }
  return std::nullopt;
}

Judgement inferred_bounds_hold(const Program& program, const Reference& reference, std::size_t run) {
  for (const ValueId value : reference.values.ids()) {
    if (auto finding = facts_cover(program, value, reference.values[value], run)) return finding;
  }
  for (const auto& [value, tensor] : reference.earlier_values) {
    if (auto finding = facts_cover(program, value, tensor, run)) return finding;
  }
  return std::nullopt;
}

// Sizes that were inferred as one symbol, or as products of symbols, must be related so in the run.
class SymbolSizes {
 public:
  bool agree(const Facts& facts, const Tensor& tensor) {
    bool all = true;
    for (std::size_t axis = 0; facts.dims && axis < std::min(facts.dims->size(), tensor.rank()); ++axis)
      all &= agree((*facts.dims)[axis], tensor.shape()[axis]);
    const bool has_elements = facts.elements && !is_float(facts.dtype);
    for (std::size_t i = 0; has_elements && i < std::min(facts.elements->size(), tensor.size()); ++i)
      all &= agree((*facts.elements)[i], tensor.integer(i));
    return all;
  }

 private:
  bool agree(const Dim& dim, std::int64_t size) {
    if (!dim.product) return true;
    const auto& [factor, symbols] = *dim.product;
    if (factor == 1 && !symbols[1]) sizes_.try_emplace(symbols[0], size);
    std::int64_t due = factor;
    for (const SymbolId symbol : symbols) {
      if (symbol && (!sizes_.contains(symbol) || __builtin_mul_overflow(due, sizes_[symbol], &due))) return true;
    }
    return due == size;
  }

  std::map<SymbolId, std::int64_t> sizes_;
};

// In a body, a symbol stands for another size in each turn.
Judgement symbols_hold(const Program& program, const Reference& reference, std::size_t run) {
  std::vector<ValueId> values = program.model.main().inputs;
  for (const NodeId node : program.model.main().nodes) values.append_range(program.model.nodes[node].outputs);
  SymbolSizes sizes;
  for (const ValueId value : values) {
    if (value.index() >= reference.values.size() || !reference.values[value]) continue;
    if (sizes.agree(program.facts[value], reference.values[value])) continue;
    return broken("inferred symbol", "run {}: the sizes of \"{}\" are not related to earlier ones as was inferred",
                  run + 1, program.model.values[value].name);
  }
  return std::nullopt;
}

// A device in half precision does not give a large size back exactly, once the model has made a float of it.
bool may_round_sizes(const Program& program, const Reference& reference) {
  if (reference.half.empty()) return false;
  for (const ValueId value : reference.values.ids()) {
    const Tensor& sizes = reference.values[value];
    if (sizes.dtype() != DType::float32 || !program.facts[value].elements) continue;
    if (std::ranges::any_of(sizes.as<float>(), [](float size) { return std::abs(size) >= 2048; })) return true;
  }
  return false;
}

// As ONNX demands: each value has one source, which comes before its readers, and a name of its own. A body makes
// its own results.
bool is_well_formed(const Model& model, GraphId id, std::set<ValueId>& visible, std::set<std::string_view>& names) {
  const Graph& graph = model.graphs[id];
  std::vector<ValueId> own;
  const auto define = [&](ValueId value) {
    if (value) own.push_back(value);
    return !value || (visible.insert(value).second && names.insert(model.values[value].name).second);
  };
  const auto is_visible = [&](ValueId value) { return !value || visible.contains(value); };
  const auto is_stored = [&](ValueId value) {
    return model.values[value].initializer && (std::ranges::contains(graph.inputs, value) || define(value));
  };
  if (!std::ranges::all_of(graph.inputs, define) || !std::ranges::all_of(graph.initializers, is_stored)) return false;
  const auto loses_default = [&](ValueId input) {
    return id == main_graph && model.values[input].initializer && !std::ranges::contains(graph.initializers, input);
  };
  if (std::ranges::any_of(graph.inputs, loses_default)) return false;
  for (const NodeId node : graph.nodes) {
    for (const GraphId body : bodies(model.nodes[node])) {
      if (!is_well_formed(model, body, visible, names)) return false;
    }
    if (!std::ranges::all_of(model.nodes[node].inputs, is_visible)) return false;
    if (!std::ranges::all_of(model.nodes[node].outputs, define)) return false;
  }
  if (!std::ranges::all_of(graph.outputs, is_visible)) return false;
  const auto is_borrowed_constant = [&](ValueId value) {
    return model.values[value].initializer && !std::ranges::contains(own, value) &&
           !std::ranges::contains(model.main().inputs, value);
  };
  if (std::ranges::any_of(graph.outputs, is_borrowed_constant)) return false;
  for (const ValueId value : own) {
    visible.erase(value);
    names.erase(model.values[value].name);
  }
  return true;
}

}  // namespace

bool has_run(const Evidence& evidence, const Node& node) {
  return std::ranges::any_of(evidence.truths, [&](const Truth& truth) {
    const auto has_value = [&](ValueId value) {
      return value.index() < truth.reference.values.size() && truth.reference.values[value];
    };
    return truth.runs_as_planned() && std::ranges::any_of(node.outputs, has_value);
  });
}

Judgement facts_hold(const Evidence& evidence) {
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    if (!evidence.truths[run].runs_as_planned()) continue;
    if (may_round_sizes(evidence.planning->program, evidence.truths[run].reference)) continue;
    if (auto finding = inferred_bounds_hold(evidence.planning->program, evidence.truths[run].reference, run))
      return finding;
    if (auto finding = symbols_hold(evidence.planning->program, evidence.truths[run].reference, run)) return finding;
  }
  return std::nullopt;
}

Judgement folded_model_agrees(const Evidence& evidence) {
  const Scenario& scenario = evidence.scenario;
  if (evidence.observation.prepare_error) return std::nullopt;
  const Result<Model> folded = folded_model(scenario.model, evidence.planning->program, evidence.operators);
  if (!folded) return broken("folded model", "the folded model cannot be made: {}", folded.error().message);
  std::set<ValueId> visible;
  if (std::set<std::string_view> names; !is_well_formed(*folded, main_graph, visible, names))
    return broken("folded model",
                  "the folded model is no valid ONNX: a value has no source, or two, or another's name");

  const auto names_of = [](const Model& model, const std::vector<ValueId>& ports) {
    return ports |
           std::views::transform([&model](ValueId port) -> std::string_view { return model.values[port].name; });
  };
  for (const auto ports : {&Graph::inputs, &Graph::outputs}) {
    if (!std::ranges::equal(names_of(*folded, folded->main().*ports),
                            names_of(scenario.model, scenario.model.main().*ports)))
      return broken("folded model", "the folded model has other inputs or outputs");
  }

  const std::vector<ValueId>& outputs = scenario.model.main().outputs;
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    const Truth& truth = evidence.truths[run];
    if (!truth.runs_as_planned()) continue;
    const auto in_float32 = [&](const Model& model) {
      return run_reference(model, scenario.runs[run].inputs, scenario.options, evidence.operators);
    };
    const auto unrounded = truth.reference.half.empty() ? std::nullopt : std::optional(in_float32(scenario.model));
    const Reference& due = unrounded ? *unrounded : truth.reference;
    if (!due.failures.empty()) continue;
    const Reference again = in_float32(*folded);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (due.random[outputs[i]]) continue;
      if (again.misfit || again.values[folded->main().outputs[i]] != due.values[outputs[i]]) {
        return broken("folded model", "run {}: the folded model gives another \"{}\"", run + 1,
                      scenario.model.values[outputs[i]].name);
      }
    }
  }
  return std::nullopt;
}

}  // namespace fakenpu::planner
