#include "drivers_fake/profile/constraints.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "drivers_fake/profile/attributes.h"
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

std::optional<Choice> stated_value(const Attribute& attribute) {
  const Attribute::Data& data = attribute.data;
  if (const auto* integer = std::get_if<std::int64_t>(&data)) return static_cast<double>(*integer);
  if (const auto* number = std::get_if<float>(&data)) return double{*number};
  if (const auto* text = std::get_if<std::string>(&data)) return *text;
  if (const auto* list = std::get_if<std::vector<std::int64_t>>(&data)) return Numbers(list->begin(), list->end());
  if (const auto* list = std::get_if<std::vector<float>>(&data)) return Numbers(list->begin(), list->end());
  if (const auto* list = std::get_if<std::vector<std::string>>(&data)) {
    std::string joined;
    for (const std::string& text : *list) joined += (joined.empty() ? "" : ",") + text;
    return joined;
  }
  return std::nullopt;
}

const Dims* dims_of(const Query& query, ValueId value) {
  return value && query.facts[value].dims ? &*query.facts[value].dims : nullptr;
}

// The defaults that ONNX gives in prose, since they depend on the inputs.
std::optional<Choice> implied_default(const Query& query, const Node& node, std::string_view name) {
  const Dims* data = dims_of(query, node.input(0));
  if (data == nullptr) return std::nullopt;
  const std::size_t spatial = data->size() - std::min<std::size_t>(data->size(), 2);
  if (name == "strides" || name == "dilations") return Numbers(spatial, 1);
  if (name == "output_padding") return Numbers(spatial, 0);
  if (name == "pads" && node.op != "Pad") return Numbers(2 * spatial, 0);
  Numbers list;
  if (name == "perm") {
    for (std::size_t axis = data->size(); axis > 0; --axis) list.push_back(static_cast<double>(axis - 1));
    return list;
  }
  const Dims* weights = dims_of(query, node.input(node.op == "QLinearConv" ? 3 : 1));
  if (name != "kernel_shape" || weights == nullptr) return std::nullopt;
  for (std::size_t axis = 2; axis < weights->size(); ++axis) {
    if (!(*weights)[axis].is_fixed()) return std::nullopt;
    list.push_back(static_cast<double>((*weights)[axis].min));
  }
  return list;
}

std::optional<Choice> default_value(const Query& query, const Node& node, std::string_view name) {
  if (!node.domain.empty()) return std::nullopt;
  if (auto value = attribute_default(node.op, name, query.model.opset(""))) return value;
  return implied_default(query, node, name);
}

// ONNX keeps fractions as float32, so a profile's 0.1 must equal a model's 0.1f.
bool same_number(double a, double b) { return a == b || static_cast<float>(a) == b || a == static_cast<float>(b); }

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

std::optional<Refusal> check_attribute(const AttributeRule& rule, const Query& query, const Node& node) {
  const auto stated = std::ranges::find(node.attributes, rule.name, &Attribute::name);
  const bool absent = stated == node.attributes.end();
  if (rule.allowed.empty()) {
    if (absent) return std::nullopt;
    return Refusal{"attributes", fmt::format("{} is set, and must be absent", rule.name)};
  }
  const std::optional<Choice> value = absent ? default_value(query, node, rule.name) : stated_value(*stated);
  if (value && is_allowed(*value, rule.allowed)) return std::nullopt;
  const std::string found = value ? spelled(*value) : absent ? "absent" : "a tensor or a graph";
  return Refusal{"attributes", fmt::format("{} is {}, and must be {}", rule.name, found, alternatives(rule.allowed))};
}

bool has_rank(const Facts& facts, const std::vector<int>& ranks) {
  return ranks.empty() || (facts.dims && std::ranges::contains(ranks, static_cast<int>(facts.dims->size())));
}

// What the input must be, if it is not.
std::optional<std::string> unmet_demand(const InputRule& rule, const Query& query, ValueId value,
                                        QuantisedTypes& quantised) {
  const Facts& facts = query.facts[value];
  if (!rule.dtypes.empty() && !std::ranges::contains(rule.dtypes, facts.dtype) &&
      !std::ranges::contains(rule.dtypes, quantised.of(query, value))) {
    return "be " + alternatives(rule.dtypes);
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
  const Dims* before = dims_of(query, input);
  const Dims* after = dims_of(query, output);
  if (before != nullptr && axis >= before->size()) return std::nullopt;
  if (before != nullptr && after != nullptr && axis < after->size() && (*before)[axis] == (*after)[axis]) {
    return std::nullopt;
  }
  return Refusal{
      "keeps_axes",
      fmt::format("{} and {}, but axis {} must keep its size", describe(query, input), describe(query, output), axis),
      output};
}

std::optional<Refusal> check_any_of(const std::vector<Constraints>& choices, const Query& query, const Node& node,
                                    QuantisedTypes& quantised) {
  std::optional<Refusal> combined;
  for (const Constraints& choice : choices) {
    const std::optional<Refusal> refusal = check_constraints(choice, query, node, quantised);
    if (!refusal) return std::nullopt;
    if (!combined) {
      combined = Refusal{"any_of", "no alternative holds: " + refusal->reason, refusal->value};
    } else if (!combined->reason.contains(refusal->reason)) {
      combined->reason += "; " + refusal->reason;
    }
  }
  return combined;
}

}  // namespace

DType QuantisedTypes::of(const Query& query, ValueId value) {
  if (types_.empty()) {
    types_.resize(query.facts.size());
    for (const Node& node : query.model.nodes) {
      if (node.op != "DequantizeLinear" || !node.input(0) || node.outputs.empty() || !node.outputs[0]) continue;
      types_[node.outputs[0]] = query.facts[node.input(0)].dtype;
    }
  }
  return types_[value];
}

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

std::optional<Refusal> check_constraints(const Constraints& constraints, const Query& query, const Node& node,
                                         QuantisedTypes& quantised) {
  if (constraints.min_opset > 0 && query.model.opset(node.domain) < constraints.min_opset) {
    return Refusal{"min_opset", fmt::format("the opset is {}, and must be at least {}", query.model.opset(node.domain),
                                            constraints.min_opset)};
  }
  for (const AttributeRule& rule : constraints.attributes) {
    if (auto refusal = check_attribute(rule, query, node)) return refusal;
  }
  for (const int input : constraints.constant) {
    if (const ValueId value = node.input(input); value && !query.facts[value].constant) {
      return Refusal{"constant",
                     fmt::format("input {} (\"{}\") must be constant", input, query.model.values[value].name), value};
    }
  }
  if (const ValueId data = node.input(0); data && !has_rank(query.facts[data], constraints.rank)) {
    return Refusal{"rank", describe(query, data) + ", and must have rank " + alternatives(constraints.rank), data};
  }
  for (const InputRule& rule : constraints.inputs) {
    const ValueId value = node.input(rule.input);
    if (const auto demand = value ? unmet_demand(rule, query, value, quantised) : std::nullopt) {
      return Refusal{"inputs", fmt::format("{}, and input {} must {}", describe(query, value), rule.input, *demand),
                     value};
    }
  }
  for (const int axis : constraints.keeps_axes) {
    if (auto refusal = check_kept_axis(axis, query, node)) return refusal;
  }
  return check_any_of(constraints.any_of, query, node, quantised);
}

}  // namespace fakenpu
