#include "fuzz/shrink/annotated.h"

#include <algorithm>
#include <cmath>

#include "drivers_fake/profile/support.h"
#include "fuzz/reference/reference.h"
#include "fuzz/shrink/operands.h"
#include "sim/driver/control_flow.h"
#include "sim/graph/walk.h"
#include "sim/onnx/read/operand_types.h"
#include "sim/ops/traits.h"
#include "sim/passes/inputs.h"

namespace fakenpu::shrinker {
namespace {

// The bits below these stand for the statuses with which a node fails.
enum Flaw : std::uint32_t {
  ill_formed = 1U << 16U,
  untyped = 1U << 17U,
  misfit = 1U << 18U,
  not_finite = 1U << 19U,
  ill_typed = 1U << 20U,  // built-in kernels take more types than ONNX does
  misranked = 1U << 21U,
};

void mark_needed(const Model& model, GraphId id, const IdVector<NodeId, bool>& kept, Needed& needed) {
  const Graph& graph = model.graphs[id];
  for (const ValueId output : graph.outputs) needed.values[output] = true;
  for (auto at = graph.nodes.rbegin(); at != graph.nodes.rend(); ++at) {
    const Node& node = model.nodes[*at];
    const bool read = std::ranges::any_of(node.outputs, [&](ValueId value) { return value && needed.values[value]; });
    if (!read && !(at->index() < kept.size() && kept[*at])) continue;
    needed.nodes[*at] = true;
    for (const ValueId input : node.inputs) {
      if (input) needed.values[input] = true;
    }
    for (const GraphId body : bodies(node)) mark_needed(model, body, kept, needed);
  }
}

Facts scalar_facts(DType dtype) { return {.dtype = dtype, .dims = Dims()}; }

bool is_finite(const Tensor& tensor) {
  for (std::size_t i = 0; is_float(tensor.dtype()) && i < tensor.size(); ++i) {
    if (!std::isfinite(tensor.number(i))) return false;
  }
  return true;
}

// Types and shapes of all values, those of branches that no run takes too.
class Inference {
 public:
  Inference(Annotated& annotated, const Operators& operators)
      : annotated_(annotated), model_(annotated.model()), facts_(annotated.facts), operators_(operators) {}

  void run() {
    facts_.resize(model_.values.size());
    auto inputs = input_facts(model_, annotated_.scenario.options.bounds, symbols_);
    if (!inputs) {
      annotated_.flaws |= ill_formed;
      inputs = input_facts(model_, "", symbols_);
    }
    infer_graph(main_graph, inputs.value_or(std::vector<Facts>(model_.main().inputs.size())));
  }

 private:
  // Each level of nested loops multiplies the passes over a body, so deep ones give up on shapes at once.
  static constexpr int widening_depth_max = 3;

  void infer_graph(GraphId id, const std::vector<Facts>& inputs) {
    const Graph& graph = model_.graphs[id];
    for (const ValueId value : graph.initializers) facts_[value] = Facts::of_constant(model_.values[value].initializer);
    for (std::size_t i = 0; i < inputs.size(); ++i) facts_[graph.inputs[i]] = inputs[i];
    for (const NodeId node_id : graph.nodes) {
      const Node& node = model_.nodes[node_id];
      std::vector<Facts> outputs(node.outputs.size());
      if (!infer_node(node_id, outputs)) annotated_.flaws |= ill_formed;
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (!node.outputs[i]) continue;
        if (outputs[i].dtype == DType::undefined) annotated_.flaws |= untyped;
        facts_[node.outputs[i]] = std::move(outputs[i]);
      }
    }
  }

  bool infer_node(NodeId id, std::vector<Facts>& outputs) {
    const Node& node = model_.nodes[id];
    if (node.is_control_flow()) {
      return check_control_flow(model_, id) && (node.is("If") ? infer_if(node, outputs) : infer_loop(node, outputs));
    }
    std::vector<const Facts*> inputs;
    for (const ValueId input : node.inputs) inputs.push_back(input ? &facts_[input] : nullptr);
    for (const ValueId captured : node.captures) inputs.push_back(&facts_[captured]);
    if (!operators_.infer({model_, node, inputs, outputs, symbols_})) return false;
    if (!is_folded(node)) return true;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Tensor tensor = node.outputs[i] ? annotated_.any_recorded(node.outputs[i]) : Tensor();
      if (tensor) outputs[i] = Facts::of_constant(tensor);
    }
    return true;
  }

  bool is_folded(const Node& node) const {
    if (node.is("Constant")) return true;
    if (!annotated_.scenario.options.fold || is_random(node) || !node.captures.empty()) return false;
    return std::ranges::all_of(node.inputs, [&](ValueId input) {
      return !input || facts_[input].constant || (reads_only_shapes(node) && facts_[input].is_fixed());
    });
  }

  // Widens `facts` to cover `other`. False if their types differ.
  static bool merge(Facts& facts, const Facts& other) {
    facts = {.dtype = facts.dtype, .dims = facts.dims};
    if (!other.dims || (facts.dims && facts.dims->size() != other.dims->size())) facts.dims.reset();
    for (std::size_t axis = 0; facts.dims && axis < facts.dims->size(); ++axis) {
      if ((*facts.dims)[axis] != (*other.dims)[axis]) (*facts.dims)[axis] = Dim();
    }
    return facts.dtype == other.dtype;
  }

  bool infer_if(const Node& node, std::vector<Facts>& outputs) {
    for (const GraphId branch : bodies(node)) infer_graph(branch, {});
    bool sound = facts_[node.inputs[0]].dtype == DType::boolean;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = facts_[model_.graphs[branch_of(node, true)].outputs[i]];
      sound &= merge(outputs[i], facts_[model_.graphs[branch_of(node, false)].outputs[i]]);
    }
    return sound;
  }

  bool infer_loop(const Node& node, std::vector<Facts>& outputs) {
    const Graph& body = model_.graphs[body_of(node)];
    std::vector<Facts> inputs{scalar_facts(DType::int64), scalar_facts(DType::boolean)};
    for (std::size_t i = 2; i < node.inputs.size(); ++i) {
      if (!node.inputs[i]) return false;
      const Facts& initial = facts_[node.inputs[i]];
      inputs.push_back({.dtype = initial.dtype, .dims = depth_ < widening_depth_max ? initial.dims : std::nullopt});
    }
    bool sound = true;
    for (bool widened = true; widened;) {
      ++depth_;
      infer_graph(body_of(node), inputs);
      --depth_;
      widened = false;
      for (std::size_t i = 2; i < inputs.size(); ++i) {
        const auto before = inputs[i].dims;
        sound &= merge(inputs[i], facts_[body.outputs[i - 1]]);
        widened |= before != inputs[i].dims;
      }
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = i + 2 < inputs.size() ? inputs[i + 2] : stacked(facts_[body.outputs[i + 1]]);
    }
    return sound && facts_[body.outputs[0]].dtype == DType::boolean;
  }

  static Facts stacked(const Facts& item) {
    Facts stack{.dtype = item.dtype};
    if (item.dims) stack.dims = Dims(item.dims->size() + 1);
    return stack;
  }

  Annotated& annotated_;
  const Model& model_;
  ValueFacts& facts_;
  const Operators& operators_;
  Symbols symbols_;
  int depth_ = 0;
};

}  // namespace

Needed find_needed(const Model& model, const IdVector<NodeId, bool>& kept) {
  Needed needed{IdVector<NodeId, bool>(model.nodes.size()), IdVector<ValueId, bool>(model.values.size())};
  mark_needed(model, main_graph, kept, needed);
  return needed;
}

IdVector<ValueId, bool> find_read(const Model& model) {
  return find_needed(model, IdVector<NodeId, bool>(model.nodes.size(), true)).values;
}

Annotated::Annotated(Scenario examined, const Operators& operators, const Annotated* original)
    : scenario(std::move(examined)),
      nodes(nested_nodes(model())),
      graph_of(model().nodes.size(), main_graph),
      producer(producers(model())),
      needed(find_needed(model())) {
  for (const NodeId id : nodes) {
    for (const GraphId body : bodies(model().nodes[id])) {
      for (const NodeId inner : model().graphs[body].nodes) graph_of[inner] = body;
    }
  }
  const RankGuard guard(operators, original != nullptr ? &original->kernel_ranks : nullptr, kernel_ranks);
  for (const Run& run : scenario.runs) {
    Reference reference = run_reference(model(), run.inputs, scenario.options, guard);
    reference.values.resize(model().values.size());
    if (reference.misfit) flaws |= misfit;
    for (const auto& failure : reference.failures) flaws |= 1U << static_cast<unsigned>(failure.error.status);
    for (const ValueId output : model().main().outputs) {
      if (!is_finite(reference.values[output])) flaws |= not_finite;
    }
    recorded.push_back(std::move(reference.values));
  }
  if (guard.has_refused()) flaws |= misranked;
  if (find_type_error(model())) flaws |= ill_typed;
  Inference(*this, operators).run();
}

Tensor Annotated::any_recorded(ValueId value) const {
  for (const auto& run : recorded) {
    if (run[value]) return run[value];
  }
  return {};
}

std::optional<Shape> Annotated::steady_shape(ValueId value) const {
  const Tensor first = any_recorded(value);
  if (!first) return facts[value].fixed_shape();
  for (const auto& run : recorded) {
    if (run[value] && run[value].shape() != first.shape()) return std::nullopt;
  }
  return first.shape();
}

IdVector<NodeId, std::optional<Refusal>> Annotated::refusals(const Profile& device) const {
  auto answers = judge_nodes(device, {model(), facts, nodes});
  IdVector<NodeId, std::optional<Refusal>> by_node(model().nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) by_node[nodes[i]] = std::move(answers[i]);
  return by_node;
}

}  // namespace fakenpu::shrinker
