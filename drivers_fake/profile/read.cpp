#include "drivers_fake/profile/read.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "drivers_fake/profile/attributes.h"
#include "drivers_fake/profile/condition.h"
#include "drivers_fake/profile/load.h"
#include "drivers_fake/profile/operator_names.h"
#include "drivers_fake/profile/tflite_names.h"
#include "sim/base/files.h"
#include "sim/base/text.h"
#include "sim/ops/traits.h"
#include "support/yaml/document.h"

namespace fakenpu {
namespace {

using yaml::cited;
using yaml::Kind;

constexpr int bases_max = 8;

int read_index(const yaml::Node& node) { return static_cast<int>(node.integer(0, INT32_MAX)); }

template <class Read>
auto read_list(const yaml::Node& node, Read read) {
  std::vector<decltype(read(node))> values;
  for (const yaml::Node* item : node.list()) values.push_back(read(*item));
  return values;
}

// For a list of alternatives, where an empty one would be read as "anything".
const yaml::Node& not_empty(const yaml::Node& node) {
  if (node.list().empty()) node.refuse("an empty list allows nothing; leave the key out to allow everything");
  return node;
}

double read_finite(const yaml::Node& node) {
  const double value = node.number();
  if (!std::isfinite(value)) node.refuse_as_not("a finite number");
  return value;
}

// What decides whether the name of an operator is a mistake.
struct OperatorScope {
  const Model* model = nullptr;        // that the profile is read for: a scenario's, or TFLite's vocabulary
  bool is_inline = false;              // the profile is written in a scenario, and so for that model alone
  std::vector<std::string> other_ops;  // as the profile declares them

  bool vouches_for(std::string_view op) const {
    const auto is_used = [&](const Node& node) { return qualified_op(node) == op; };
    return std::ranges::contains(other_ops, op) || (model != nullptr && std::ranges::any_of(model->nodes, is_used));
  }

  std::vector<std::string_view> names_to_suggest() const {
    std::vector<std::string_view> names(std::from_range, known_operators());
    if (model == &tflite_vocabulary()) names.append_range(tflite_operator_names());
    return names;
  }
};

std::string read_op(const yaml::Node& node, const OperatorScope& scope) {
  std::string_view op = node.text();
  constexpr std::string_view default_domain = "ai.onnx.";
  if (op.starts_with(default_domain) && !op.substr(default_domain.size()).contains('.')) {
    op.remove_prefix(default_domain.size());
  }
  if (op.contains(',') || op.contains(' ')) {
    node.refuse(fmt::format("unknown operator {}: put a list in square brackets, with commas", cited(op)));
  }
  if (op == "all") node.refuse("unknown operator \"all\": every operator is written '*'");
  if (op.empty() || op == "*") node.refuse_as_not("the name of one operator");
  if (is_known_operator(op) || scope.vouches_for(op)) return std::string(op);
  if (std::ranges::contains(tflite_operator_names(), op)) {
    node.refuse(fmt::format("unknown operator {}{}: that is TFLite's name, and an ONNX model needs ONNX's", cited(op),
                            did_you_mean(op, known_operators())));
  }
  if (is_in_closed_domain(op)) node.refuse_unknown("operator", scope.names_to_suggest());
  // A profile that serves many models may name an operator of a newer runtime, unless the name looks like a slip.
  if (const auto doubt = doubt_about(op); doubt && (scope.is_inline || doubt->is_slip)) {
    node.refuse(
        fmt::format("unknown operator {}{}; if it exists, declare it under `other_ops`", cited(op), doubt->hint));
  }
  return std::string(op);
}

AttributeRule::Choice read_choice(const yaml::Node& node) {
  if (node.kind == Kind::list) return read_list(node, read_finite);
  if (!node.quoted) {
    if (node.as_number()) return read_finite(node);
    if (const std::optional<bool> flag = node.as_boolean()) return *flag ? 1.0 : 0.0;
  }
  return node.text();
}

std::vector<AttributeRule> read_attribute_rules(const yaml::Node& node, std::string_view op) {
  const std::vector<std::string_view> known = attribute_names(op);
  std::vector<AttributeRule> rules;
  for (const auto [name, allowed] : node.entries()) {
    if (has_known_attributes(op) && !std::ranges::contains(known, name.scalar)) {
      name.refuse_unknown(fmt::format("{} attribute", op), known);
    }
    if (allowed.kind == Kind::null) allowed.refuse_as_not("a list of allowed values");
    rules.push_back({name.scalar, read_list(allowed, read_choice)});
  }
  return rules;
}

InputRule read_input_rule(const yaml::Node& index, const yaml::Node& node) {
  const yaml::Fields fields = node.fields({"dtypes", "rank", "dims", "shapes", "min_value", "max_value"});
  InputRule rule{.input = read_index(index)};
  if (const auto* value = fields["dtypes"]) rule.dtypes = read_list(not_empty(*value), read_dtype);
  if (const auto* value = fields["rank"]) rule.rank = read_list(not_empty(*value), read_index);
  if (const auto* value = fields["dims"]) {
    for (const auto [axis, size] : value->entries()) rule.dims.push_back({read_index(axis), size.integer()});
  }
  if (const auto* value = fields["shapes"]) rule.shapes = value->choice<Shapes>("value of shapes");
  if (const auto* value = fields["min_value"]) rule.min_value = read_finite(*value);
  if (const auto* value = fields["max_value"]) rule.max_value = read_finite(*value);
  return rule;
}

std::vector<Requirement> read_requirements(const yaml::Node& node, std::string_view op) {
  std::vector<Requirement> requirements;
  for (const auto [reason, condition] : node.entries()) {
    if (const auto mistake = mistake_in_condition(condition.text(), op)) condition.refuse(*mistake);
    requirements.push_back({reason.scalar, condition.scalar});
  }
  return requirements;
}

constexpr std::initializer_list<std::string_view> constraint_keys = {
    "constant", "rank", "attributes", "any_of", "inputs", "keeps_axes", "min_opset", "require", "quantised"};

Constraints read_constraints(const yaml::Node& node, std::string_view op) {
  const yaml::Fields fields = node.fields(constraint_keys);
  Constraints constraints;
  if (const auto* value = fields["constant"]) constraints.constant = read_list(*value, read_index);
  if (const auto* value = fields["rank"]) constraints.rank = read_list(not_empty(*value), read_index);
  if (const auto* value = fields["attributes"]) constraints.attributes = read_attribute_rules(*value, op);
  if (const auto* value = fields["any_of"]) {
    for (const auto* choice : not_empty(*value).list()) constraints.any_of.push_back(read_constraints(*choice, op));
  }
  if (const auto* value = fields["inputs"]) {
    for (const auto [index, rule] : value->entries()) constraints.inputs.push_back(read_input_rule(index, rule));
  }
  if (const auto* value = fields["keeps_axes"]) constraints.keeps_axes = read_list(*value, read_index);
  if (const auto* value = fields["min_opset"]) constraints.min_opset = read_index(*value);
  if (const auto* value = fields["require"]) constraints.require = read_requirements(*value, op);
  if (const auto* value = fields["quantised"]) {
    constraints.quantised = read_list(*value, [&](const yaml::Node& choice) { return read_constraints(choice, op); });
  }
  return constraints;
}

// `all` is set if the list has '*', which is an error where `all` is null.
std::vector<OpRule> read_op_rules(const yaml::Node& node, const OperatorScope& scope, bool* all) {
  std::vector<OpRule> rules;
  std::map<std::string, std::size_t> positions;
  const auto add = [&](const yaml::Node& name, const yaml::Node* constraints) {
    if (constraints != nullptr && std::ranges::contains(constraint_keys, name.scalar)) {
      name.refuse(fmt::format("{} is a constraint: indent it further than its operator", cited(name.scalar)));
    }
    OpRule rule{.op = read_op(name, scope)};
    if (constraints != nullptr) rule.constraints = read_constraints(*constraints, rule.op);
    if (const auto [first, fresh] = positions.emplace(rule.op, rules.size()); !fresh && rules[first->second] != rule) {
      name.refuse(fmt::format("operator {} is repeated with other constraints; join them with any_of", cited(rule.op)));
    }
    rules.push_back(std::move(rule));
  };
  for (const yaml::Node* item : node.list()) {
    if (item->kind == Kind::map) {
      for (const auto [name, constraints] : item->entries()) add(name, &constraints);
    } else if (all != nullptr && item->text() == "*") {
      *all = true;
    } else {
      add(*item, nullptr);
    }
  }
  return rules;
}

void read_cost(const yaml::Node& node, Cost& cost) {
  const yaml::Fields fields = node.fields({"compute", "launch", "per_byte"});
  const auto read = [&](std::string_view key, double& part) {
    const yaml::Node* value = fields[key];
    if (value == nullptr) return;
    part = read_finite(*value);
    if (part < 0) value->refuse_as_not("a number of at least 0");
  };
  read("compute", cost.compute);
  read("launch", cost.launch);
  read("per_byte", cost.per_byte);
}

void read_fault_details(const yaml::Node& node, const yaml::Fields& fields, Fault& fault) {
  constexpr double seconds_max = 3600;
  if (const auto* value = fields["once"]) fault.once = value->boolean();
  if (const auto* value = fields["seconds"]) {
    fault.seconds = value->number();
    if (!(fault.seconds > 0 && fault.seconds <= seconds_max)) value->refuse_as_not("a number above 0, up to 3600");
  } else if (fault.kind == FaultKind::slow) {
    node.refuse("a fault of kind slow needs \"seconds\"");
  }
  if (const auto* value = fields["form"]) {
    fault.form = value->choice<ReplyForm>("form");
    if (!has_form(fault.at, fault.kind, *fault.form)) {
      value->refuse(fmt::format("a fault of kind {} at {} has no form {}", name_of(fault.kind), name_of(fault.at),
                                name_of(*fault.form)));
    }
  }
}

Fault read_fault(const yaml::Node& node, const OperatorScope& scope) {
  const yaml::Fields fields = node.fields({"at", "kind", "call", "op", "form", "once", "seconds"});
  Fault fault{fields.required("at").choice<Phase>("phase"), fields.required("kind").choice<FaultKind>("fault kind")};
  if (const auto* value = fields["call"]) fault.call = value->integer(1);
  if (const auto* value = fields["op"]) fault.op = read_op(*value, scope);
  if (fault.at != Phase::execute && (fault.kind == FaultKind::never_enough || fault.kind == FaultKind::corrupt)) {
    node.refuse(fmt::format("a fault of kind {} can only be at execute", name_of(fault.kind)));
  }
  read_fault_details(node, fields, fault);
  return fault;
}

std::vector<std::string> read_ops(const yaml::Node& node, const OperatorScope& scope) {
  return read_list(node, [&](const yaml::Node& op) { return read_op(op, scope); });
}

// Each key that is given replaces what the profile had.
void read_support(const yaml::Fields& fields, const OperatorScope& scope, Profile& profile) {
  if (const auto* value = fields["ops"]) {
    profile.all_ops = false;
    profile.ops = read_op_rules(*value, scope, &profile.all_ops);
  }
  if (const auto* value = fields["fuses"]) profile.fuses = read_op_rules(*value, scope, nullptr);
  if (const auto* value = fields["except"]) profile.except = read_ops(*value, scope);
  if (const auto* value = fields["except_nhwc"]) profile.except_nhwc = read_ops(*value, scope);
  if (const auto* value = fields["stops_at"]) profile.stops_at = read_ops(*value, scope);
  if (const auto* value = fields["nodes"]) profile.nodes = value->texts();
  if (const auto* value = fields["dtypes"]) profile.dtypes = read_list(*value, read_dtype);
  if (const auto* value = fields["shapes"]) profile.shapes = value->choice<Shapes>("value of shapes");
  if (const auto* value = fields["max_rank"]) profile.max_rank = read_index(*value);
  if (const auto* value = fields["max_dim"]) profile.max_dim = value->integer();
  if (const auto* value = fields["empty_tensors"]) profile.empty_tensors = value->boolean();
  if (const auto* value = fields["control_flow"])
    profile.control_flow = value->choice<ControlFlow>("value of control_flow");
}

void read_step_rules(const yaml::Fields& fields, const OperatorScope& scope, Profile& profile) {
  const auto read_count = [](const yaml::Node& node) { return static_cast<int>(node.integer(1, INT32_MAX)); };
  if (const auto* value = fields["boundary_dtypes"]) profile.boundary_dtypes = read_list(not_empty(*value), read_dtype);
  if (const auto* value = fields["max_partitions"]) profile.max_partitions = read_count(*value);
  if (const auto* value = fields["min_partition_nodes"]) profile.min_partition_nodes = read_count(*value);
  if (const auto* value = fields["not_alone"]) profile.not_alone = read_ops(*value, scope);
  if (const auto* value = fields["constant_partitions"]) profile.constant_partitions = value->boolean();
}

DType read_precision(const yaml::Node& node) {
  static constexpr std::string_view known[] = {"float32", "float16"};
  if (!std::ranges::contains(known, node.text())) node.refuse_unknown("precision", known);
  return read_dtype(node);
}

void read_behaviour(const yaml::Fields& fields, const OperatorScope& scope, Profile& profile) {
  if (const auto* value = fields["name"]) profile.name = value->text();
  if (const auto* value = fields["description"]) profile.description = value->text();
  if (const auto* value = fields["kind"]) profile.kind = value->choice<DeviceKind>("device kind");
  if (const auto* value = fields["shape_reports"]) {
    profile.shape_reports = value->choice<ShapeReports>("value of shape_reports");
  }
  if (const auto* value = fields["cost"]) read_cost(*value, profile.cost);
  if (const auto* value = fields["concurrent_runs"]) profile.concurrent_runs = value->boolean();
  if (const auto* value = fields["faults"]) {
    profile.faults = read_list(*value, [&](const yaml::Node& fault) { return read_fault(fault, scope); });
  }
  if (const auto* value = fields["device_memory"]) profile.device_memory = value->boolean();
  if (const auto* value = fields["precision"]) profile.precision = read_precision(*value);
  if (const auto* value = fields["runtime"]) profile.runtime = value->choice<HostRuntime>("runtime");
  if (const auto* value = fields["layout"]) profile.layout = value->choice<Layout>("layout");
  if (const auto* value = fields["ignored_options"]) profile.ignored_options = value->texts();
}

// `max_dim: null` lifts a limit of the base profile.
void lift_limits(const yaml::Node& node, Profile& profile) {
  for (const auto [key, value] : node.entries()) {
    if (value.kind != Kind::null) continue;
    if (key.scalar == "nodes") profile.nodes.reset();
    if (key.scalar == "fuses") profile.fuses.reset();
    if (key.scalar == "dtypes") profile.dtypes.reset();
    if (key.scalar == "max_rank") profile.max_rank.reset();
    if (key.scalar == "max_dim") profile.max_dim.reset();
    if (key.scalar == "boundary_dtypes") profile.boundary_dtypes.reset();
    if (key.scalar == "max_partitions") profile.max_partitions.reset();
  }
}

// clang-format off
constexpr std::initializer_list<std::string_view> profile_keys = {
    "profile", "name", "description", "runtime", "kind", "ops", "except", "nodes", "fuses", "other_ops", "stops_at",
    "dtypes", "shapes", "max_rank", "max_dim", "empty_tensors", "control_flow",
    "boundary_dtypes", "max_partitions", "min_partition_nodes", "not_alone", "constant_partitions",
    "precision", "shape_reports", "cost", "faults", "concurrent_runs", "device_memory", "layout", "except_nhwc", "ignored_options"};
// clang-format on

Profile read_over_base(const yaml::Node& node, std::string_view name, const Model* model, int bases);

Profile read_base(const yaml::Node& reference, const Model* model, int bases) {
  if (bases == bases_max) {
    reference.refuse(fmt::format("past the limit of {} profiles that build on each other; is this a cycle?", bases_max),
                     Status::limit_exceeded);
  }
  std::vector<std::string_view> names;
  for (const auto [name, text] : bundled_profiles()) {
    if (name == reference.text()) return read_over_base(yaml::Document(text, name).root(), name, model, bases + 1);
    names.push_back(name);
  }
  if (reference.scalar.find_first_of("./") == std::string::npos) reference.refuse_unknown("profile", names);
  const std::string path = reference.file();
  const yaml::Document document(yaml::or_refuse(reference, read_file(path, limits::yaml_file_bytes)), path);
  return read_over_base(document.root(), stem_of(path), model, bases + 1);
}

Profile read_over_base(const yaml::Node& node, std::string_view name, const Model* model, int bases) {
  const yaml::Fields fields = node.fields(profile_keys);
  Profile profile;
  if (const auto* base = fields["profile"]) {
    profile = read_base(*base, model, bases);
    lift_limits(node, profile);
  } else {
    if (fields["ops"] == nullptr && fields["nodes"] == nullptr) {
      node.refuse("\"ops\" is missing: a device needs `ops` ('*' for all), `nodes` or `profile`");
    }
    profile.name = name;
    profile.all_ops = true;
  }
  OperatorScope scope{.model = model, .is_inline = model != nullptr && model != &tflite_vocabulary() && bases == 0};
  if (const auto* value = fields["other_ops"]) scope.other_ops = value->texts();
  read_support(fields, scope, profile);
  read_step_rules(fields, scope, profile);
  read_behaviour(fields, scope, profile);
  if (const auto* value = fields["except_nhwc"]; !profile.except_nhwc.empty() && profile.layout != Layout::nhwc) {
    (value != nullptr ? *value : node).refuse("`except_nhwc` has no effect without `layout: nhwc`");
  }
  return profile;
}

}  // namespace

Profile read_profile(const yaml::Node& node, std::string_view name, const Model* model) {
  Profile profile = node.kind == Kind::scalar ? read_base(node, model, 0) : read_over_base(node, name, model, 0);
  const yaml::Node* given = node.find("name");
  const yaml::Node& place = given != nullptr ? *given : node;
  if (profile.name.empty()) place.refuse("a device's name cannot be empty");
  if (profile.name == host_name || profile.name == control_name) {
    place.refuse(fmt::format("the name {} is reserved for {}; give the device another", cited(profile.name),
                             profile.name == host_name ? "the host CPU" : "the runtime's own control flow"));
  }
  return profile;
}

DType read_dtype(const yaml::Node& node) {
  static constexpr auto names = enum_names(DType{});
  const DType dtype = from_name<DType>(node.text()).value_or(DType::undefined);
  if (dtype == DType::undefined || is_container(dtype))
    node.refuse_unknown("dtype", std::span(names).first(static_cast<std::size_t>(DType::sequence)).subspan(1));
  return dtype;
}

std::string_view stem_of(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path.substr(0, path.rfind('.'));
}

}  // namespace fakenpu
