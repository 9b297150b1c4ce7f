#include "fuzz/shrink/operands.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/ops/traits.h"

namespace fakenpu::shrinker {
namespace {

// These take operands of any rank, and shape inference checks all that they ask of the sizes.
constexpr std::string_view fully_checked_ops[] = {
    "Add",    "And",         "BitShift", "BitwiseAnd", "BitwiseOr", "BitwiseXor",
    "Concat", "Div",         "Equal",    "Gather",     "Greater",   "GreaterOrEqual",
    "Less",   "LessOrEqual", "MatMul",   "Max",        "Mean",      "Min",
    "Mod",    "Mul",         "Or",       "Pow",        "Sub",       "Sum",
    "Where",  "Xor"};

// The first operand of these may have any rank that fits the axes or the shape in the others.
constexpr std::string_view any_rank_ops[] = {"Expand",  "Pad",  "Reshape", "Slice",    "Split",
                                             "Squeeze", "Tile", "TopK",    "Unsqueeze"};

constexpr std::int64_t unknown_size = -1;

bool has_unchecked_rules(const Node& node) {
  if (node.inputs.size() < 2 || node.is_control_flow()) return false;
  return !node.domain.empty() || !std::ranges::contains(fully_checked_ops, node.op);
}

Form form_of(const Annotated& annotated, const Node& node) {
  Form form;
  for (const ValueId input : node.inputs) {
    auto& sizes = form.emplace_back();
    if (!input) continue;
    if (const Tensor tensor = annotated.any_recorded(input)) {
      sizes.emplace(tensor.shape().begin(), tensor.shape().end());
    } else if (const auto& dims = annotated.facts[input].dims) {
      sizes.emplace();
      for (const Dim& dim : *dims) sizes->push_back(dim.is_fixed() ? dim.min : unknown_size);
    }
  }
  return form;
}

// Whether the operands after the first leave its shape free.
bool is_first_free(const Node& node, const Form& form) {
  if (node.domain.empty() && (node.op.starts_with("Reduce") || std::ranges::contains(any_rank_ops, node.op)))
    return true;
  return std::all_of(form.begin() + 1, form.end(), [](const auto& sizes) { return !sizes || sizes->empty(); });
}

bool keeps_form(const Node& node, const Form& before, const Form& after) {
  if (after.size() > before.size()) return false;
  // The weights of a recurrent layer come in multiples of this, which ONNX Runtime does not always check.
  const auto hidden_size = node.attribute_or<std::int64_t>("hidden_size", 0);
  std::map<std::int64_t, std::int64_t> new_sizes;
  for (std::size_t i = is_first_free(node, after) ? 1 : 0; i < after.size(); ++i) {
    if (!after[i] || !before[i]) continue;
    if (after[i]->size() != before[i]->size()) return false;
    for (std::size_t axis = 0; axis < after[i]->size() && !is_index_operand(node, i); ++axis) {
      const std::int64_t was = (*before[i])[axis];
      const std::int64_t is = (*after[i])[axis];
      if (was < 1 || is == unknown_size) continue;
      if (hidden_size > 0 && was % hidden_size == 0 && is != was) return false;
      if (is > was || new_sizes.try_emplace(was, is).first->second != is) return false;
    }
  }
  return true;
}

bool passes_inference(const ComputeCall& call, const Operators& operators) {
  std::vector<Facts> facts(call.inputs.size());
  std::vector<const Facts*> inputs(call.inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (call.inputs[i] != nullptr) inputs[i] = &(facts[i] = Facts::of_constant(*call.inputs[i]));
  }
  std::vector<Facts> outputs(call.outputs.size());
  return operators.infer({call.model, call.node, inputs, outputs, Symbols()}).has_value();
}

}  // namespace

bool RankGuard::admits(const ComputeCall& call, const Form& ranks) const {
  if (const auto found = known_->find(qualified_op(call.node)); found != known_->end()) {
    if (found->second.contains(ranks)) return true;
    if (!call.node.domain.empty()) return false;  // inference checks little outside ONNX's own operators
    const auto is_kept = [&](const Form& earlier) { return keeps_form(call.node, earlier, ranks); };
    if (has_unchecked_rules(call.node) && std::ranges::none_of(found->second, is_kept)) return false;
  }
  return passes_inference(call, operators_);
}

Result<> RankGuard::compute(const ComputeCall& call) const {
  Form ranks(call.inputs.size());
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    if (call.inputs[i] != nullptr) ranks[i].emplace(call.inputs[i]->rank(), unknown_size);
  }
  if (known_ != nullptr && !admits(call, ranks)) {
    has_refused_ = true;
    return std::unexpected(Error{Status::invalid_input, "an operand has the wrong rank"});
  }
  seen_[qualified_op(call.node)].insert(std::move(ranks));
  return operators_.compute(call);
}

bool operands_keep_their_form(const Annotated& before, const Annotated& after) {
  FormsByOperator forms;
  for (const NodeId id : before.nodes) {
    const Node& node = before.model().nodes[id];
    if (has_unchecked_rules(node)) forms[qualified_op(node)].insert(form_of(before, node));
  }
  return std::ranges::all_of(after.nodes, [&](NodeId id) {
    const Node& node = after.model().nodes[id];
    if (!has_unchecked_rules(node)) return true;
    const Form form = form_of(after, node);
    const std::set<Form>& known = forms[qualified_op(node)];
    if (known.contains(form)) return true;
    // Only a kernel checks how unequal sizes relate, as a grouped Conv's weights do to its channels.
    const auto was_computed = [&](ValueId output) { return output && after.any_recorded(output); };
    if (!is_first_free(node, form) && std::ranges::none_of(node.outputs, was_computed)) return false;
    return std::ranges::any_of(known, [&](const Form& earlier) { return keeps_form(node, earlier, form); });
  });
}

}  // namespace fakenpu::shrinker
