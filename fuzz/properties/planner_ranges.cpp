#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>

#include "fuzz/properties/properties.h"
#include "fuzz/shape_rules/tightness.h"
#include "fuzz/shape_rules/trial.h"
#include "sim/graph/walk.h"
#include "sim/passes/scopes.h"

// Holds our own shape rules to more than the results of one case show.
namespace fakenpu::planner {
namespace {

constexpr std::size_t varied_elements_max = 512;

const BuiltinOperators built_in;

Judgement as_finding(const shape_rules::Check& flaw, const Model& model, NodeId node) {
  return flaw ? broken(flaw->kind, "{} {}", describe(model, node), flaw->what) : Judgement();
}

Judgement rule_is_tight(const Program& program, NodeId id) {
  const Node& node = program.model.nodes[id];
  shape_rules::Inference inference{built_in, program.model, node};
  for (const ValueId input : node.inputs) inference.operands.push_back(input ? &program.facts[input] : nullptr);
  for (const ValueId output : node.outputs) inference.results.push_back(output ? &program.facts[output] : nullptr);
  return as_finding(shape_rules::check_tightness(inference), program.model, id);
}

// A built-in kernel would refuse a call without operands as invalid.
bool has_foreign_kernel(const Model& model, const Node& node) {
  const Result<> computed = built_in.compute({model, node, {}, {}});
  return !computed && computed.error().status == Status::unsupported;
}

// `count_for` gives the number of variants of a node.
template <class Count>
Judgement variants_agree(const Evidence& evidence, Count count_for) {
  const Model& model = evidence.scenario.model;
  if (evidence.truths.empty() || !evidence.truths[0].reference.half.empty()) return std::nullopt;
  const auto gather = [&](const ValueIds& values, std::vector<Tensor>& tensors) {
    return std::ranges::all_of(values, [&](ValueId value) {
      const Tensor& tensor = tensors.emplace_back(value ? evidence.truths[0].reference.values[value] : Tensor());
      return !value || (tensor && tensor.size() <= varied_elements_max && !is_host_only(tensor.dtype()));
    });
  };
  for (const NodeId id : model.main().nodes) {
    const Node& node = model.nodes[id];
    const int count = bodies(node).empty() ? count_for(node) : 0;
    if (count == 0) continue;
    shape_rules::Variant original{node};
    std::vector<Tensor> results;
    if (!gather(node.inputs, original.operands) || !gather(node.outputs, results)) continue;
    if (auto finding = as_finding(shape_rules::try_variants(built_in, model, original, results, count), model, id))
      return finding;
  }
  return std::nullopt;
}

// Whether `result` is no wider than the span of the two, and the same of the items of containers.
bool is_spanned(const Facts& result, const Facts& first, const Facts& second) {
  if (first.dtype != second.dtype) return true;
  if (result.dtype != first.dtype) return false;
  for (std::size_t i = 0; i < std::min(first.parts.size(), second.parts.size()); ++i) {
    if (i >= result.parts.size() || !is_spanned(result.parts[i], first.parts[i], second.parts[i])) return false;
  }
  if (!first.dims || !second.dims || first.dims->size() != second.dims->size()) return true;
  for (std::size_t axis = 0; result.dims && axis < first.dims->size(); ++axis) {
    const Dim &a = (*first.dims)[axis], &b = (*second.dims)[axis], &both = (*result.dims)[axis];
    if (both.min < std::min(a.min, b.min) || both.max > std::max(a.max, b.max)) return false;
  }
  return result.dims.has_value();
}

Judgement branches_are_spanned(const Program& program, NodeId id) {
  const Node& node = program.model.nodes[id];
  const SmallVector<GraphId, 2> branches = bodies(node);
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    const auto result_of = [&](GraphId body) -> auto& { return program.facts[program.model.graphs[body].outputs[i]]; };
    if (node.outputs[i] &&
        !is_spanned(program.facts[node.outputs[i]], result_of(branches.front()), result_of(branches.back())))
      return broken("loose branches", "{} is inferred wider than its branches", describe(program.model, id));
  }
  return std::nullopt;
}

// The value whose shape this one has, going back through the operators of a body that keep a shape.
ValueId source_of_shape(const Model& model, const Graph& body, ValueId value) {
  for (const NodeId id : body.nodes | std::views::reverse) {
    const Node& node = model.nodes[id];
    const bool keeps_shape = node.is("Identity") || node.is("Neg") || node.is("Abs") || node.is("Relu") ||
                             node.is("Optional") || node.is("OptionalGetElement");
    if (keeps_shape && node.input(0) && node.outputs[0] == value) value = node.inputs[0];
  }
  return value;
}

// A state whose shape the body keeps is known as well after the Loop as before it.
Judgement steady_states_stay_known(const Program& program, NodeId id) {
  const Node& node = program.model.nodes[id];
  const Graph& body = program.model.graphs[bodies(node).front()];
  const auto item_of = [](const Facts& facts) -> const Facts& {
    return facts.dtype == DType::optional && !facts.parts.empty() ? facts.parts[0] : facts;
  };
  for (std::size_t i = 2; i < node.inputs.size(); ++i) {
    const ValueId source = source_of_shape(program.model, body, body.outputs[i - 1]);
    if (!node.outputs[i - 2] || (source != body.inputs[i] && source != node.inputs[i])) continue;
    const Facts& before = item_of(program.facts[node.inputs[i]]);
    const Facts& after = program.facts[node.outputs[i - 2]];
    if (!is_spanned(item_of(after), before, before) || after.dtype != program.facts[body.outputs[i - 1]].dtype)
      return broken("loose state", "{} is inferred to change state {}", describe(program.model, id), i - 2);
  }
  return std::nullopt;
}

// Nothing stacks more rows than a constant trip count.
Judgement trips_bound_stacks(const Program& program, NodeId id) {
  const Node& node = program.model.nodes[id];
  if (!node.input(0) || program.facts[node.input(0)].value.size() != 1) return std::nullopt;
  const std::int64_t trips = std::max<std::int64_t>(program.facts[node.input(0)].value.integer(0), 0);
  for (std::size_t i = std::max<std::size_t>(node.inputs.size(), 2) - 2; i < node.outputs.size(); ++i) {
    if (!node.outputs[i] || !program.facts[node.outputs[i]].dims) continue;
    const Dim& rows = program.facts[node.outputs[i]].dims->front();
    if (rows.max > trips || (!node.input(1) && rows.is_bounded() && rows.min < trips))
      return broken("loose stack", "{} is inferred to stack {} rows in {} trips", describe(program.model, id),
                    to_string(rows), trips);
  }
  return std::nullopt;
}

}  // namespace

Judgement ranges_are_tight(const Evidence& evidence) {
  const Program& program = evidence.planning->program;
  if (program.facts.empty()) return std::nullopt;
  for (const NodeId id : planned_nodes(program.model)) {
    const Node& node = program.model.nodes[id];
    if (!node.is_control_flow() && !has_run(evidence, node)) continue;
    Judgement finding = node.is("If")     ? branches_are_spanned(program, id)
                        : node.is("Loop") ? trips_bound_stacks(program, id)
                                          : rule_is_tight(program, id);
    if (!finding && node.is("Loop")) finding = steady_states_stay_known(program, id);
    if (finding) return finding;
  }
  return std::nullopt;
}

Judgement rules_hold_for_variants(const Evidence& evidence) {
  return variants_agree(evidence, [](const Node& node) {
    const bool is_plain = node.attributes.empty() && node.inputs.size() == 1;
    return is_plain ? 2 : node.is("Add") || node.is("Sub") || node.is("Mul") ? 4 : 16;
  });
}

// Few cases have such a node, so each one counts.
Judgement rules_hold_for_foreign_kernels(const Evidence& evidence) {
  const Model& model = evidence.scenario.model;
  return variants_agree(evidence, [&](const Node& node) { return has_foreign_kernel(model, node) ? 32 : 0; });
}

}  // namespace fakenpu::planner
