#include "drivers_fake/profile/terms.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <ranges>
#include <set>

#include "drivers_fake/profile/attributes.h"
#include "sim/base/enum_names.h"
#include "sim/base/fail.h"
#include "sim/base/text.h"
#include "sim/ops/traits.h"

namespace fakenpu {
namespace {

constexpr double not_known = std::numeric_limits<double>::quiet_NaN();

constexpr int name_parts_max = 12;

using Operands = std::vector<OperandView>;

Terms one(double number) { return {Term(number)}; }
Terms one_text(std::string_view text) { return {Term(std::string(text))}; }

Terms shape_of(const Facts& facts) {
  if (!facts.dims) return one(not_known);
  Terms sizes;
  for (const Dim& dim : *facts.dims) sizes.emplace_back(dim.is_fixed() ? static_cast<double>(dim.min) : not_known);
  return sizes;
}

double size_of(const Facts& facts) {
  double size = 1;
  for (const Term& dim : shape_of(facts)) size *= number_in(dim);
  return size;
}

double rank_of(const Facts& facts) { return facts.dims ? static_cast<double>(facts.dims->size()) : not_known; }

Terms values_of(const Tensor& tensor) {
  Terms values;
  if (tensor.dtype() == DType::complex64 || tensor.dtype() == DType::complex128) return values;
  for (std::size_t i = 0; i < tensor.size(); ++i) values.emplace_back(tensor.number(i));
  return values;
}

bool is_per_tensor(const NodeView& view, const OperandView& operand) {
  const auto is_one_constant = [&](std::size_t input) {
    const ValueId value = operand.converter->input(input);
    return !value || (view.query.facts[value].constant && size_of(view.query.facts[value]) == 1);
  };
  return operand.converter == nullptr || (is_one_constant(1) && is_one_constant(2));
}

Terms channel_axis_of(const Facts& facts, const Node* converter) {
  if (converter == nullptr) return {};
  const auto axis = static_cast<double>(converter->attribute_or<std::int64_t>("axis", 1));
  return one(axis < 0 ? axis + rank_of(facts) : axis);
}

constexpr std::string_view field_names[] = {"count",       "present",      "rank",       "shape",        "size",
                                            "dtype",       "values",       "constant",   "computed",     "producer",
                                            "graph_input", "graph_output", "per_tensor", "channel_axis", "scale",
                                            "zero_point",  "name",         "writer",     "readers"};

Terms field_of(const OperandView& operand, std::string_view field, const NodeView& view) {
  const Facts& facts = view.query.facts[operand.value];
  if (field == "name") return one_text(view.query.model.values[operand.value].name);
  if (field == "rank") return one(rank_of(facts));
  if (field == "shape") return shape_of(facts);
  if (field == "size") return one(size_of(facts));
  if (field == "dtype") return one_text(name_of(facts.dtype));
  if (field == "values") return values_of(facts.value);
  if (field == "constant") return one(view.is_constant(operand));
  if (field == "per_tensor") return one(is_per_tensor(view, operand));
  if (field == "channel_axis") return channel_axis_of(facts, operand.converter);
  if (field == "graph_output") return one(std::ranges::contains(view.query.model.main().outputs, operand.value));
  const Node* producer = facts.constant ? nullptr : view.index.producer(operand.value);
  if (field == "graph_input") return one(!facts.constant && producer == nullptr);
  if (field == "computed") return one(producer != nullptr);
  return one_text(producer != nullptr ? qualified_op(*producer) : "");
}

// Those that are present among `inputs`, `outputs`, `in0` or `out0`. Nothing for any other name.
std::optional<Operands> operands_named(std::string_view name, const NodeView* view) {
  const bool is_input = name.starts_with("in");
  if (!is_input && !name.starts_with("out")) return std::nullopt;
  const std::string_view rest = name.substr(is_input ? 2 : 3);
  const bool all = rest == "puts";
  std::size_t position = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), position);
  if (!all && (error != std::errc() || end != rest.end())) return std::nullopt;
  Operands operands;
  if (view == nullptr) return operands;
  const ValueIds& values = is_input ? view->node.inputs : view->node.outputs;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] && (all || i == position)) operands.push_back(view->operand(values[i]));
  }
  return operands;
}

Operands parameters_of(const Operands& operands, std::size_t input) {
  Operands parameters;
  for (const OperandView& operand : operands) {
    if (operand.converter != nullptr && operand.converter->input(input)) {
      parameters.push_back({operand.converter->input(input)});
    }
  }
  return parameters;
}

// `path` is what follows "writer" or "readers": ".count", ".op", ".claimed", or any name that a node has.
Result<Terms> look_up_in_neighbours(const Operands& operands, bool are_writers, std::string_view path,
                                    const NodeView* view) {
  if (path.size() < 2) return fail(Status::invalid_input, "a node needs a field, such as .op or .count");
  const std::string_view name = path.substr(1);
  const bool is_own_field = name == "count" || name == "op" || name == "claimed";
  if (view == nullptr) return is_own_field ? Terms() : look_up(name, "", nullptr);

  std::set<NodeId> nodes;
  for (const OperandView& operand : operands)
    nodes.insert_range(are_writers ? view->index.writers(operand.value) : view->index.readers(operand.value));
  if (name == "count") return one(static_cast<double>(nodes.size()));
  Terms terms;
  for (const NodeId id : nodes) {
    const NodeView neighbour{view->query, view->index, view->query.model.nodes[id], view->index.group_of(id),
                             view->host_cpu};
    if (name == "op") terms.emplace_back(qualified_op(neighbour.node));
    if (name == "claimed") terms.emplace_back(view->index.is_claimed(id) ? 1.0 : 0.0);
    if (is_own_field) continue;
    FAKENPU_LET(found, look_up(name, "", &neighbour));
    terms.append_range(found);
  }
  return terms;
}

// `path` is what follows the operands' name, such as ".rank" or ".scale.values".
Result<Terms> look_up_field(Operands operands, std::string_view path, const NodeView* view) {
  for (const auto& [name, input] : {std::pair<std::string_view, int>(".scale", 1), {".zero_point", 2}}) {
    if (!path.starts_with(name) || (path != name && path[name.size()] != '.')) continue;
    operands = parameters_of(operands, input);
    path.remove_prefix(name.size());
  }
  const std::string_view field = path.substr(std::min<std::size_t>(path.size(), 1));
  if (const std::string_view hop = field.substr(0, field.find('.')); hop == "writer" || hop == "readers")
    return look_up_in_neighbours(operands, hop == "writer", field.substr(hop.size()), view);
  if (field.empty() || field == "scale" || field == "zero_point") {
    return fail(Status::invalid_input, "an operand needs a field, such as .rank or .values");
  }
  if (!std::ranges::contains(field_names, field)) {
    return fail(Status::invalid_input, "unknown field \"{}\"{}", field, did_you_mean(field, field_names));
  }
  if (field == "count") return one(static_cast<double>(operands.size()));
  if (field == "present") return one(!operands.empty());
  Terms terms;
  for (const OperandView& operand : operands) terms.append_range(field_of(operand, field, *view));
  return terms;
}

Terms attribute_terms(const std::optional<AttributeRule::Choice>& value) {
  if (!value) return {};
  if (const auto* number = std::get_if<double>(&*value)) return one(*number);
  if (const auto* text = std::get_if<std::string>(&*value)) return one_text(*text);
  const auto& list = std::get<std::vector<double>>(*value);
  return {list.begin(), list.end()};
}

}  // namespace

double number_in(const Term& term) {
  const auto* number = std::get_if<double>(&term);
  return number != nullptr ? *number : not_known;
}

Result<Terms> look_up(std::string_view name, std::string_view op, const NodeView* view) {
  if (std::ranges::count(name, '.') >= name_parts_max)
    return fail(Status::invalid_input, "a name has more than {} parts", name_parts_max);
  const std::string_view head = name.substr(0, name.find('.'));
  if (auto operands = operands_named(head, view)) {
    return look_up_field(*std::move(operands), name.substr(head.size()), view);
  }
  if (name == "opset") return one(view != nullptr ? view->query.model.opset(view->node.domain) : 0);
  if (name == "has_activation") return one(view != nullptr && view->group.has_activation);
  if (name == "host_cpu") return one(view != nullptr && view->host_cpu);
  if (from_name<DType>(name) || std::ranges::contains(known_operators(), name)) return one_text(name);
  if (view != nullptr) return attribute_terms(view->attribute(name));

  std::vector<std::string_view> known = attribute_names(op);
  if (head == name && (!has_known_attributes(op) || std::ranges::contains(known, name))) return Terms();
  known.append_range(enum_names(DType{}));
  known.insert(known.end(), {"in0", "out0", "inputs", "outputs", "opset", "has_activation", "host_cpu"});
  return fail(Status::invalid_input, "unknown name \"{}\"{}", head, did_you_mean(head, known));
}

Result<Terms> apply_function(std::string_view name, const Terms& argument) {
  std::vector<double> known;
  for (const Term& term : argument) {
    if (!std::isnan(number_in(term))) known.push_back(number_in(term));
  }
  const bool all_known = known.size() == argument.size();
  if (name == "min") return known.empty() ? Terms() : one(std::ranges::min(known));
  if (name == "max") return known.empty() ? Terms() : one(std::ranges::max(known));
  if (name == "sum") return one(all_known ? std::ranges::fold_left(known, 0.0, std::plus()) : not_known);
  if (name == "known") return one(all_known);
  // The slack is for products and reciprocals of float32 fractions, such as a third.
  const auto is_whole = [](double number) { return std::abs(number - std::round(number)) < 1e-4; };
  if (name == "whole") return one(all_known && std::ranges::all_of(known, is_whole));
  return fail(Status::invalid_input, "unknown function \"{}\" (known: min, max, sum, known, whole)", name);
}

}  // namespace fakenpu
