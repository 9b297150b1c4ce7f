#include "sim/passes/fold.h"

#include <algorithm>

#include "sim/base/fail.h"
#include "sim/base/id_table.h"
#include "sim/driver/control_flow.h"
#include "sim/graph/declared.h"
#include "sim/graph/walk.h"
#include "sim/ops/traits.h"
#include "sim/passes/constants.h"
#include "sim/passes/merge.h"

namespace fakenpu {
namespace {

// A larger constant of known shape waits for compile.
constexpr std::size_t small_constant_bytes_max = 4096;
// One of unknown shape must be computed to plan at all; past this size its node is left to run.
constexpr std::size_t unshaped_constant_bytes_max = std::size_t{1} << 26;
// Each Loop passes over its body a few times, which nesting multiplies. Deeper ones start with no shapes.
constexpr int precise_loop_depth_max = 4;

// A body may be passed over several times, so the pass only notes its decisions; `commit` then edits the model.
class Folder {
 public:
  Folder(Program& program, Symbols& symbols, bool fold, const Operators& operators)
      : program_(program),
        model_(program.model),
        facts_(program.facts),
        symbols_(symbols),
        fold_(fold),
        operators_(operators),
        notes_(model_.nodes.size()) {
    for (const std::vector<NodeId>& group : program.quantised_groups) {
      for (const NodeId id : group) notes_[id].in_quantised_group = true;
    }
  }

  Result<> infer_graph(GraphId id, std::span<const Facts> inputs) {
    const Graph& graph = model_.graphs[id];
    for (const ValueId value : graph.initializers) facts_[value] = Facts::of_constant(model_.values[value].initializer);
    // After the initializers: one that is also an input is only a default.
    for (std::size_t i = 0; i < inputs.size(); ++i) set(graph.inputs[i], Facts(inputs[i]));
    for (const NodeId node : graph.nodes) {
      notes_[node].folded = false;
      if (model_.nodes[node].is_control_flow()) {
        FAKENPU_TRY(check_control_flow(model_, node));
        FAKENPU_TRY(model_.nodes[node].is("If") ? infer_if(node) : infer_loop(node));
      } else {
        FAKENPU_TRY(infer_operator(node));
      }
    }
    return {};
  }

  void commit(GraphId id) {
    Graph& graph = model_.graphs[id];
    graph.initializers.clear();
    for (const NodeId node : graph.nodes) {
      if (model_.nodes[node].is_control_flow()) commit_bodies(node);
      if (notes_[node].folded) program_.folded.push_back(node);
    }
    std::erase_if(graph.nodes, [&](NodeId node) { return notes_[node].folded; });
  }

 private:
  struct Note {
    bool in_quantised_group = false;
    bool folded = false;
    GraphId only_branch;
  };

  void commit_bodies(NodeId id) {
    for (Attribute& attribute : model_.nodes[id].attributes) {
      if (notes_[id].only_branch && std::holds_alternative<GraphId>(attribute.data)) {
        attribute.data = notes_[id].only_branch;
      }
    }
    for (const GraphId body : bodies(model_.nodes[id])) commit(body);
  }

  // Each unknown size gets a symbol of its own, so that later nodes can tell that two sizes are the same.
  void name_unknown_sizes(Facts& facts) {
    if (!facts.dims) return;
    for (Dim& dim : *facts.dims) {
      if (!dim.is_fixed() && !dim.product) dim = symbols_.add(dim.min, dim.max);
    }
  }

  void set(ValueId value, Facts&& facts) {
    if (value) name_unknown_sizes(facts_[value] = std::move(facts));
  }

  Result<> infer_operator(NodeId id) {
    const Node& node = model_.nodes[id];
    SmallVector<const Facts*, 4> inputs;
    for (const ValueId input : node.inputs) inputs.push_back(input ? &facts_[input] : nullptr);
    for (const ValueId captured : node.captures) inputs.push_back(&facts_[captured]);
    // Nearly every node has one output, which is inferred in its place.
    const bool in_place = node.outputs.size() == 1 && node.outputs[0] && loop_depth_ == 0;
    std::vector<Facts> apart(in_place ? 0 : node.outputs.size());
    const std::span<Facts> inferred = in_place ? std::span(&facts_[node.outputs[0]], 1) : apart;
    if (auto done = operators_.infer({model_, node, inputs, inferred, symbols_}); !done) {
      return fail(done.error().status, "{}: {}", describe(model_, id), done.error().message);
    }
    if (in_place) name_unknown_sizes(inferred[0]);
    for (std::size_t i = 0; i < apart.size(); ++i) set(node.outputs[i], std::move(apart[i]));
    // As in ONNX Runtime, weights that are stored quantised stay so.
    const bool stays = notes_[id].in_quantised_group || node.op == "DequantizeLinear";
    if ((fold_ && !stays) || node.is("Constant")) notes_[id].folded = try_fold(node);
    return {};
  }

  template <class Predicate>
  bool all(const ValueIds& values, Predicate holds) const {
    return std::ranges::all_of(values, [&](ValueId value) { return !value || holds(facts_[value]); });
  }

  bool try_fold(const Node& node) {
    const auto is_sized = [](const Facts& facts) {
      return facts.dtype != DType::undefined && facts.is_fixed() && byte_size(facts.dtype, *facts.fixed_shape());
    };
    const auto is_small = [](const Facts& facts) {
      return byte_size(facts.dtype, *facts.fixed_shape()) <= small_constant_bytes_max;
    };
    const bool constant_inputs = all(node.inputs, [](const Facts& facts) { return facts.constant; });
    const bool by_shapes = reads_only_shapes(node);
    if (!(by_shapes ? all(node.inputs, is_sized) : constant_inputs)) return fold_known_elements(node);
    if (is_random(node) || !bodies(node).empty()) return false;
    // No initializer can hold a container.
    if (!all(node.outputs, [](const Facts& facts) { return !is_container(facts.dtype); })) return false;

    const bool at_hand = by_shapes || all(node.inputs, [](const Facts& facts) { return bool(facts.value); });
    if (!all(node.outputs, is_sized)) return at_hand && compute_now(node, unshaped_constant_bytes_max);
    if (at_hand && (all(node.outputs, is_small) || node.is("Constant"))) return compute_now(node, limits::tensor_bytes);
    for (const ValueId output : node.outputs) {
      if (output) facts_[output].constant = true;
    }
    return true;
  }

  // A node that fails here is left to fail in a run, if one reaches it.
  bool compute_now(const Node& node, std::size_t bytes_max) {
    const auto outputs = compute_constant(model_, node, facts_, {}, operators_, bytes_max);
    for (std::size_t i = 0; outputs && i < node.outputs.size(); ++i) {
      set(node.outputs[i], Facts::of_constant((*outputs)[i]));
    }
    return outputs.has_value();
  }

  // The fixed sizes that shape arithmetic picks out of a shape that is not fixed as a whole.
  bool fold_known_elements(const Node& node) {
    if (node.outputs.size() != 1 || !node.outputs[0]) return false;
    const Facts& facts = facts_[node.outputs[0]];
    if (!facts.elements || !facts.is_fixed() || !std::ranges::all_of(*facts.elements, &Dim::is_fixed)) return false;
    Tensor tensor(facts.dtype, *facts.fixed_shape());
    for (std::size_t i = 0; i < tensor.size(); ++i) tensor.set_integer(i, facts.elements->at(i).min);
    set(node.outputs[0], Facts::of_constant(tensor));
    return true;
  }

  std::optional<std::int64_t> known_scalar(ValueId value) const {
    if (!value || facts_[value].value.size() != 1) return std::nullopt;
    return facts_[value].value.integer(0);
  }

  const Facts& result_of(GraphId body, std::size_t i) const { return facts_[model_.graphs[body].outputs[i]]; }

  Result<> infer_if(NodeId id) {
    const Node& node = model_.nodes[id];
    const auto condition = fold_ ? known_scalar(node.input(0)) : std::nullopt;
    const GraphId yes = branch_of(node, true);
    const GraphId no = branch_of(node, false);
    notes_[id].only_branch = condition ? branch_of(node, *condition != 0) : GraphId();
    if (condition) return infer_only_branch(id);

    FAKENPU_TRY(infer_graph(yes, {}));
    FAKENPU_TRY(infer_graph(no, {}));
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      auto result = either(result_of(yes, i), result_of(no, i));
      if (!result)
        return fail(Status::invalid_model, "{}: the branches differ in the type of output {}", describe(model_, id), i);
      set(node.outputs[i], std::move(*result));
    }
    return {};
  }

  // The other branch may well be invalid for these shapes: exporters guard such code with an If.
  Result<> infer_only_branch(NodeId id) {
    const ValueIds& outputs = model_.nodes[id].outputs;
    const GraphId branch = notes_[id].only_branch;
    FAKENPU_TRY(infer_graph(branch, {}));
    notes_[id].folded =
        std::ranges::all_of(model_.graphs[branch].outputs, [&](ValueId result) { return bool(facts_[result].value); });
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      set(outputs[i], notes_[id].folded ? Facts(result_of(branch, i)) : type_and_shape(result_of(branch, i)));
    }
    return {};
  }

  // The body's inputs are the iteration, the condition and the state; its outputs the condition, the state and
  // what is stacked.
  Result<> infer_loop(NodeId id) {
    const Node& node = model_.nodes[id];
    const GraphId body = body_of(node);
    const auto dims_of_input = [&](std::size_t i) {
      return Dims(loop_input_shape(model_.values[model_.graphs[body].inputs[i]]).size(), Dim::fixed(1));
    };
    std::vector<Facts> inputs{{.dtype = DType::int64, .dims = dims_of_input(0)},
                              {.dtype = DType::boolean, .dims = dims_of_input(1)}};
    for (std::size_t i = 2; i < node.inputs.size(); ++i) {
      inputs.push_back(type_and_shape(facts_[node.inputs[i]]));
      if (loop_depth_ >= precise_loop_depth_max) inputs.back().dims.reset();
    }
    ++loop_depth_;
    FAKENPU_TRY(widen_until_stable(id, body, inputs));
    --loop_depth_;

    const auto trips = known_scalar(node.input(0));
    Dim iterations;
    if (trips) iterations.max = std::max<std::int64_t>(*trips, 0);
    if (trips && !node.input(1) && iterations.is_bounded()) iterations.min = iterations.max;
    const std::size_t state_size = inputs.size() - 2;
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      const Value& declared = model_.values[model_.graphs[body].outputs[i + 1]];
      const bool leaves_optional = i < state_size && inputs[i + 2].dtype == DType::optional &&
                                   declares_no_optional(declared) && !inputs[i + 2].parts.empty();
      if (leaves_optional) inputs[i + 2] = Facts(inputs[i + 2].parts[0]);
      set(node.outputs[i],
          i < state_size ? std::move(inputs[i + 2]) : stacked(result_of(body, i + 1), iterations, declared));
    }
    return {};
  }

  Result<> widen_until_stable(NodeId id, GraphId body, std::vector<Facts>& inputs) {
    for (bool stable = false; !stable;) {
      FAKENPU_TRY(infer_graph(body, inputs));
      stable = true;
      for (std::size_t i = 2; i < inputs.size(); ++i) {
        auto next = widened(inputs[i], result_of(body, i - 1));
        if (!next)
          return fail(Status::invalid_model, "{}: the body changes the type of state {}", describe(model_, id), i - 2);
        stable &= same_dims(*next, inputs[i]);
        inputs[i] = std::move(*next);
      }
    }
    return {};
  }

  Program& program_;
  Model& model_;
  ValueFacts& facts_;
  Symbols& symbols_;
  bool fold_;
  const Operators& operators_;
  IdTable<NodeId, Note> notes_;
  int loop_depth_ = 0;
};

}  // namespace

Result<> infer_and_fold(Program& program, std::span<const Facts> inputs, Symbols& symbols, bool fold,
                        const Operators& operators) {
  program.facts = ValueFacts(program.model.values.size(), Facts{});  // `resize` would zero their inline space too
  Folder folder(program, symbols, fold, operators);
  FAKENPU_TRY(folder.infer_graph(main_graph, inputs));
  folder.commit(main_graph);
  return {};
}

}  // namespace fakenpu
