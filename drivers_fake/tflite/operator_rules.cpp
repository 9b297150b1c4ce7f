#include "drivers_fake/tflite/operator_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "drivers_fake/profile/operator_names.h"
#include "drivers_fake/profile/support.h"
#include "drivers_fake/tflite/host.h"
#include "drivers_fake/tflite/onnx_form.h"
#include "drivers_fake/tflite/operators.h"

namespace fakenpu::tflite {
namespace {

const OpRule* rule_named(const std::vector<OpRule>& rules, std::string_view op) {
  const auto rule = std::ranges::find(rules, op, &OpRule::op);
  return rule != rules.end() ? &*rule : nullptr;
}

// A rule under TFLite's name is the more exact one, but `except` holds under either.
bool goes_by_counterpart(const Profile& rules, const std::string& op) {
  const std::string_view counterpart = row_of(op).counterpart;
  if (counterpart.empty() || std::ranges::contains(rules.except, op)) return false;
  if (std::ranges::contains(rules.except, counterpart)) return true;
  return rule_named(rules.ops, op) == nullptr &&
         (rule_named(rules.ops, counterpart) != nullptr || (rules.fuses && rule_named(*rules.fuses, counterpart)));
}

// The subgraph as the rules see it. It starts with the subgraph's values, under the same ids.
class RuleView {
 public:
  RuleView(const Profile& rules, const abi::Context& context, const Subgraph& subgraph)
      : rules_(rules), context_(context), subgraph_(subgraph), refusals_(subgraph.origins.size()) {
    model_.opsets = {{"", onnx_form_opset}};
    model_.values = subgraph.program.model.values;
    model_.main().outputs = subgraph.program.model.main().outputs;
    facts_ = subgraph.program.facts;
    for (const NodeId node : subgraph.origins.ids()) add_node(node);
  }

  IdVector<NodeId, std::optional<Refusal>> judge() {
    auto verdicts = judge_nodes(rules_, {model_, facts_, asked_, groups_});
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      if (verdicts[i] && !refusals_[asked_for_[i]]) refusals_[asked_for_[i]] = {verdicts[i]->rule, verdicts[i]->reason};
    }
    return std::move(refusals_);
  }

 private:
  void add_node(NodeId id) {
    const Node& node = subgraph_.program.model.nodes[id];
    fold_constants(node, subgraph_.origins[id]);
    const Form form = choose_form(id);
    const bool converts = node.op == "QUANTIZE" || node.op == "DEQUANTIZE";
    const auto starts_quantised = [&](const std::vector<Operand>& side) { return !side.empty() && affine(side[0]); };
    const bool is_group = !converts && (starts_quantised(form.inputs) || starts_quantised(form.outputs));

    std::vector<NodeId> members;
    Node shown{.op = form.op, .attributes = form.attributes};
    for (const Operand& input : form.inputs) {
      ValueId value = value_of(input, true);
      if (is_group && affine(input)) {
        const ValueId real = add_float(value);
        members.push_back(add_converter("DequantizeLinear", value, real, input));
        value = real;
      }
      shown.inputs.push_back(value);
    }
    std::vector<std::pair<const Operand*, ValueId>> quantised;
    for (const Operand& output : form.outputs) {
      shown.outputs.push_back(value_of(output, false));
      if (!is_group || !affine(output)) continue;
      quantised.emplace_back(&output, shown.outputs.back());
      shown.outputs.back() = add_float(shown.outputs.back());
    }
    if (converts && !form.inputs.empty() && !form.outputs.empty())
      add_parameters(shown, node.op == "QUANTIZE" ? form.outputs[0] : form.inputs[0]);
    ValueIds results = shown.outputs;
    const NodeId op = model_.nodes.add(std::move(shown));
    members.push_back(op);

    const auto activation = node.attribute_or<std::string>("fused_activation_function", "NONE");
    if (!quantised.empty() && activation != "NONE") {
      const ValueId before = std::exchange(results[0], add_float(results[0]));
      members.push_back(model_.nodes.add(
          {.op = activation == "RELU" ? "Relu" : "Clip", .inputs = {before}, .outputs = {results[0]}}));
    }
    for (const auto& [output, value] : quantised)
      members.push_back(add_converter("QuantizeLinear", results[output - form.outputs.data()], value, *output));
    model_.main().nodes.append_range(members);
    // TFLite has no nodes for the conversions. They count only where `fuses` may leave them on their own.
    for (const NodeId member : rules_.fuses ? members : std::vector{op}) {
      asked_.push_back(member);
      asked_for_.push_back(id);
    }
    if (is_group) groups_.push_back(std::move(members));
  }

  // Converters store weights in float16 or sparse, and delegates expand them while they compile.
  void fold_constants(const Node& node, const NodeOrigin& origin) {
    for (const ValueId output : node.outputs) {
      if (!output) continue;
      const abi::Tensor& tensor = context_.tensors[output.index()];
      facts_[output].constant = origin.expands_weights || is_constant(tensor);
      if (is_constant(tensor)) facts_[output].value = view_of(tensor);
    }
  }

  Form choose_form(NodeId id) {
    Form own = tflite_form(subgraph_.program.model.nodes[id], subgraph_.origins[id]);
    const bool by_counterpart = goes_by_counterpart(rules_, own.op);
    if (auto form = by_counterpart ? onnx_form(own, subgraph_.origins[id], facts_) : std::nullopt) return *form;
    // LSTM and RNN are names in both runtimes, for operators whose operands differ.
    if (!by_counterpart && !is_known_operator(own.op)) return own;
    const std::string name = by_counterpart ? std::string(row_of(own.op).counterpart) : own.op;
    if (const OpRule* rule = rule_named(rules_.ops, name); rule != nullptr && rule->constraints != Constraints()) {
      refusals_[id] = {"plugin", fmt::format("the constraints on ONNX's {} cannot apply to this {}", name, own.op)};
    }
    return {name, own.inputs, own.outputs, own.attributes};
  }

  const abi::AffineQuantisation* affine(const Operand& operand) const {
    if (operand.tensor == abi::omitted_tensor || !is_integer(facts_[ValueId(operand.tensor)].dtype)) return nullptr;
    const auto& quantisation = context_.tensors[operand.tensor].quantisation;
    const auto* parameters = static_cast<const abi::AffineQuantisation*>(quantisation.parameters);
    return quantisation.kind == abi::affine_quantisation ? parameters : nullptr;
  }

  ValueId add_value(std::string name, Facts facts) {
    facts_.add(std::move(facts));
    return model_.values.add({.name = std::move(name)});
  }

  ValueId add_float(ValueId like) {
    return add_value(model_.values[like].name, {.dtype = DType::float32, .dims = facts_[like].dims});
  }

  ValueId value_of(const Operand& operand, bool is_input) {
    if (operand.constant) return add_value("a constant", Facts::of_constant(operand.constant));
    if (operand.tensor == abi::omitted_tensor) return {};
    const ValueId original(operand.tensor);
    if (!operand.dims) return original;
    Facts facts = facts_[original];
    facts.dims = operand.dims;
    const ValueId moved = add_value(model_.values[original].name, std::move(facts));
    model_.main().nodes.push_back(model_.nodes.add(
        {.op = "Transpose", .inputs = {is_input ? original : moved}, .outputs = {is_input ? moved : original}}));
    return moved;
  }

  NodeId add_converter(const char* op, ValueId from, ValueId to, const Operand& quantised) {
    Node node{.op = op, .inputs = {from}, .outputs = {to}};
    add_parameters(node, quantised);
    return model_.nodes.add(std::move(node));
  }

  void add_parameters(Node& converter, const Operand& quantised) {
    const abi::AffineQuantisation* parameters = affine(quantised);
    if (parameters == nullptr) return;
    const auto add = [&](DType dtype, const auto& numbers) {
      const Shape shape = numbers.size() == 1 ? Shape() : Shape{std::ssize(numbers)};
      converter.inputs.push_back(
          value_of({.constant = Tensor::of_numbers(dtype, shape, {numbers.begin(), numbers.end()})}, true));
    };
    add(DType::float32, parameters->scales->items());
    add(facts_[ValueId(quantised.tensor)].dtype, parameters->zero_points->items());
    const auto moved = std::ranges::find(quantised.axes, parameters->axis);
    converter.attributes.push_back(
        {"axis", std::int64_t{moved != quantised.axes.end() ? moved - quantised.axes.begin() : parameters->axis}});
  }

  const Profile& rules_;
  const abi::Context& context_;
  const Subgraph& subgraph_;
  Model model_;
  ValueFacts facts_;
  std::vector<std::vector<NodeId>> groups_;
  std::vector<NodeId> asked_;
  std::vector<NodeId> asked_for_;  // the subgraph's node behind each of `asked_`
  IdVector<NodeId, std::optional<Refusal>> refusals_;
};

}  // namespace

IdVector<NodeId, std::optional<Refusal>> judge_operators(const Profile& rules, const abi::Context& context,
                                                         const Subgraph& subgraph) {
  return RuleView(rules, context, subgraph).judge();
}

}  // namespace fakenpu::tflite
