#include "drivers_fake/profile/constraints.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "drivers_fake/profile/condition.h"
#include "sim/base/enum_names.h"

namespace fakenpu {
namespace {

using Choice = AttributeRule::Choice;
using Numbers = std::vector<double>;

std::string spelled(int number) { return fmt::to_string(number); }

std::string spelled(DType dtype) { return std::string(name_of(dtype)); }

std::string spelled(const Choice& choice) {
  if (const auto* text = std::get_if<std::string>(&choice)) return *text;
  if (const auto* number = std::get_if<double>(&choice)) return fmt::format("{:.7g}", *number);
  std::string list;
  for (const double number : std::get<Numbers>(choice))
    list += fmt::format("{}{:.7g}", list.empty() ? "" : ",", number);
  return "[" + list + "]";
}

template <class T>
std::string alternatives(const std::vector<T>& allowed) {
  std::string text;
  for (const T& item : allowed) text += (text.empty() ? "" : " or ") + spelled(item);
  return text;
}

// A list passes if it is one of the allowed lists, or if each element is one of the allowed numbers.
bool is_allowed(const Choice& value, const std::vector<Choice>& allowed) {
  const auto has_number = [&](double number) {
    return std::ranges::any_of(allowed, [&](const Choice& choice) {
      const auto* candidate = std::get_if<double>(&choice);
      return candidate != nullptr && same_number(*candidate, number);
    });
  };
  if (const auto* number = std::get_if<double>(&value)) return has_number(*number);
  const auto* list = std::get_if<Numbers>(&value);
  if (list == nullptr) return std::ranges::contains(allowed, value);
  return std::ranges::all_of(*list, has_number) || std::ranges::any_of(allowed, [&](const Choice& choice) {
           const auto* candidate = std::get_if<Numbers>(&choice);
           return candidate != nullptr && std::ranges::equal(*candidate, *list, same_number);
         });
}

// Equations that differ only in their letters and spaces mean the same.
Choice with_letters_in_order(const Choice& equation) {
  const auto* text = std::get_if<std::string>(&equation);
  if (text == nullptr) return equation;
  std::string seen;
  std::string renamed;
  for (const char symbol : *text) {
    const bool is_letter = std::isalpha(static_cast<unsigned char>(symbol)) != 0;
    if (is_letter && !seen.contains(symbol)) seen += symbol;
    if (symbol != ' ') renamed += is_letter ? static_cast<char>('A' + seen.find(symbol)) : symbol;
  }
  return renamed;
}

std::optional<Refusal> check_attribute(const AttributeRule& rule, const NodeView& view) {
  const bool absent = !std::ranges::contains(view.node.attributes, rule.name, &Attribute::name);
  if (rule.allowed.empty()) {
    if (absent) return std::nullopt;
    return Refusal{"attributes", fmt::format("{} is set, and must be absent", rule.name)};
  }
  const std::optional<Choice> value = view.attribute(rule.name);
  if (value && is_allowed(*value, rule.allowed)) return std::nullopt;
  if (value && view.node.is("Einsum") &&
      std::ranges::contains(rule.allowed, with_letters_in_order(*value), with_letters_in_order)) {
    return std::nullopt;
  }
  const std::string found = value ? spelled(*value) : absent ? "absent" : "a tensor or a graph";
  return Refusal{"attributes", fmt::format("{} is {}, and must be {}", rule.name, found, alternatives(rule.allowed))};
}

bool has_rank(const Facts& facts, const std::vector<int>& ranks) {
  return ranks.empty() || (facts.dims && std::ranges::contains(ranks, static_cast<int>(facts.dims->size())));
}

DType quantised_type(const NodeView& view, ValueId value) {
  const Node* producer = view.index.producer(value);
  const bool is_dequantised = producer != nullptr && producer->op == "DequantizeLinear" && producer->input(0);
  return view.query.facts[is_dequantised ? producer->input(0) : view.operand(value).value].dtype;
}

// What the input must be, if it is not.
std::optional<std::string> unmet_demand(const InputRule& rule, const NodeView& view, ValueId value) {
  const Query& query = view.query;
  const Facts& facts = query.facts[value];
  if (!rule.dtypes.empty() && !std::ranges::contains(rule.dtypes, facts.dtype) &&
      !std::ranges::contains(rule.dtypes, quantised_type(view, value))) {
    const auto is_quantised = [](DType dtype) { return is_integer(dtype) && bits_of(dtype) <= 16; };
    const bool needs_quantising =
        is_float(quantised_type(view, value)) && std::ranges::all_of(rule.dtypes, is_quantised);
    return (needs_quantising ? "be quantised to " : "be ") + alternatives(rule.dtypes);
  }
  if (!has_rank(facts, rule.rank)) return "have rank " + alternatives(rule.rank);
  if (check_shapes(rule.shapes, query, value)) return fmt::format("have a {} shape", name_of(rule.shapes));
  for (const auto [axis, size] : rule.dims) {
    if (facts.dims && std::cmp_greater_equal(axis, facts.dims->size())) continue;
    if (!facts.dims || (*facts.dims)[axis].min != size || (*facts.dims)[axis].max != size) {
      return fmt::format("have size {} along axis {}", size, axis);
    }
  }
  for (std::size_t i = 0; (rule.min_value || rule.max_value) && i < facts.value.size(); ++i) {
    const double element = facts.value.number(i);
    if (rule.min_value && element < *rule.min_value) return fmt::format("hold nothing below {}", *rule.min_value);
    if (rule.max_value && element > *rule.max_value) return fmt::format("hold nothing above {}", *rule.max_value);
  }
  return std::nullopt;
}

std::optional<Refusal> check_kept_axis(std::size_t axis, const Query& query, const Node& node) {
  const ValueId input = node.input(0);
  const ValueId output = node.outputs.empty() ? ValueId() : node.outputs[0];
  if (!input || !output) return std::nullopt;
  const std::optional<Dims>& before = query.facts[input].dims;
  const std::optional<Dims>& after = query.facts[output].dims;
  if (before && axis >= before->size()) return std::nullopt;
  if (before && after && axis < after->size() && (*before)[axis] == (*after)[axis]) return std::nullopt;
  return Refusal{
      "keeps_axes",
      fmt::format("{} and {}, but axis {} must keep its size", describe(query, input), describe(query, output), axis),
      output};
}

// "x must be 1" and "x must be 2" give "x must be 1 or 2". A reason about something else is left out.
void add_demand(std::string& reason, std::string_view other) {
  const std::string_view common(reason.begin(), std::ranges::mismatch(reason, other).in1);
  if (!common.contains(" must ") || reason.contains(other)) return;
  reason += " or" + std::string(other.substr(common.rfind(' ')));
}

std::optional<Refusal> first_unmet(const Constraints& constraints, const NodeView& view, std::size_t& met);

// A refusal under `rule` unless one of the choices holds, or there are none. The reason is that of the choice which
// came nearest, by the constraints that held before one broke.
std::optional<Refusal> check_any_of(const char* rule, const std::vector<Constraints>& choices, const NodeView& view) {
  std::optional<Refusal> nearest;
  std::size_t most_met = 0;
  for (const Constraints& choice : choices) {
    std::size_t met = 0;
    const std::optional<Refusal> refusal = first_unmet(choice, view, met);
    if (!refusal) return std::nullopt;
    if (!nearest || met > most_met) {
      nearest = Refusal{rule, refusal->reason, refusal->value};
      most_met = met;
    } else if (met == most_met) {
      add_demand(nearest->reason, refusal->reason);
    }
  }
  return nearest;
}

std::optional<Refusal> first_unmet(const Constraints& constraints, const NodeView& view, std::size_t& met) {
  const Query& query = view.query;
  const Node& node = view.node;
  if (view.group.op && constraints.quantised) {
    if (constraints.quantised->empty()) return Refusal{"quantised", "the device has no quantised form of it"};
    if (auto refusal = check_any_of("quantised", *constraints.quantised, view)) return refusal;
  }
  if (constraints.min_opset > 0 && query.model.opset(node.domain) < constraints.min_opset) {
    return Refusal{"min_opset", fmt::format("the opset is {}, and must be at least {}", query.model.opset(node.domain),
                                            constraints.min_opset)};
  }
  for (const AttributeRule& rule : constraints.attributes) {
    if (auto refusal = check_attribute(rule, view)) return refusal;
    ++met;
  }
  for (const int input : constraints.constant) {
    if (const ValueId value = node.input(input); !view.is_constant(view.operand(value))) {
      return Refusal{"constant",
                     fmt::format("input {} (\"{}\") must be constant", input, query.model.values[value].name), value};
    }
    ++met;
  }
  if (const ValueId data = node.input(0); data && !has_rank(query.facts[data], constraints.rank)) {
    return Refusal{"rank", describe(query, data) + ", and must have rank " + alternatives(constraints.rank), data};
  }
  if (!constraints.rank.empty()) ++met;
  for (const InputRule& rule : constraints.inputs) {
    const ValueId value = node.input(rule.input);
    if (const auto demand = value ? unmet_demand(rule, view, value) : std::nullopt) {
      return Refusal{"inputs", fmt::format("{}, and input {} must {}", describe(query, value), rule.input, *demand),
                     value};
    }
    ++met;
  }
  for (const int axis : constraints.keeps_axes) {
    if (auto refusal = check_kept_axis(axis, query, node)) return refusal;
    ++met;
  }
  for (const Requirement& requirement : constraints.require) {
    if (!condition_holds(requirement.condition, view)) return Refusal{"require", requirement.reason};
    ++met;
  }
  return check_any_of("any_of", constraints.any_of, view);
}

}  // namespace

std::string describe(const Query& query, ValueId value) {
  return '"' + query.model.values[value].name + "\" is " + to_string(query.facts[value]);
}

std::optional<Refusal> check_shapes(Shapes shapes, const Query& query, ValueId value) {
  const Facts& facts = query.facts[value];
  if (shapes == Shapes::fixed && !facts.is_fixed()) {
    return Refusal{"shapes", describe(query, value) + ", and the device needs static shapes", value};
  }
  if (shapes == Shapes::bounded && !facts.is_bounded()) {
    return Refusal{"shapes", describe(query, value) + ", and the device needs bounded shapes", value};
  }
  return std::nullopt;
}

std::optional<Refusal> check_constraints(const Constraints& constraints, const NodeView& view) {
  std::size_t met = 0;
  return first_unmet(constraints, view, met);
}

}  // namespace fakenpu
