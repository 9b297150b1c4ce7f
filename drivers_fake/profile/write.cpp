#include "drivers_fake/profile/write.h"

#include <functional>
#include <set>

#include "drivers_fake/profile/load.h"
#include "drivers_fake/profile/operator_names.h"
#include "sim/base/enum_names.h"
#include "support/yaml/write.h"

namespace fakenpu {
namespace {

constexpr std::size_t line_width = 110;

std::string number_yaml(double number) { return yaml::number(number); }

std::string indices_yaml(const std::vector<int>& indices) { return yaml::list(indices, number_yaml); }

std::string dtypes_yaml(const std::vector<DType>& dtypes) { return yaml::list(dtypes, name_of<DType>); }

std::string choice_yaml(const AttributeRule::Choice& choice) {
  if (const auto* text = std::get_if<std::string>(&choice)) return yaml::quote(*text);
  if (const auto* number = std::get_if<double>(&choice)) return yaml::number(*number);
  return yaml::list(std::get<std::vector<double>>(choice), number_yaml);
}

std::string input_rule_yaml(const InputRule& rule) {
  yaml::Map map;
  if (!rule.dtypes.empty()) map.add("dtypes", dtypes_yaml(rule.dtypes));
  if (!rule.rank.empty()) map.add("rank", indices_yaml(rule.rank));
  yaml::Map dims;
  for (const auto [axis, size] : rule.dims) dims.add(axis, std::to_string(size));
  map.add_flow("dims", dims);
  if (rule.shapes != Shapes::dynamic) map.add("shapes", name_of(rule.shapes));
  if (rule.min_value) map.add("min_value", yaml::number(*rule.min_value));
  if (rule.max_value) map.add("max_value", yaml::number(*rule.max_value));
  return map.flow();
}

std::string constraints_yaml(const Constraints& constraints) {
  yaml::Map map;
  if (constraints.min_opset != 0) map.add("min_opset", std::to_string(constraints.min_opset));
  if (!constraints.constant.empty()) map.add("constant", indices_yaml(constraints.constant));
  if (const std::vector<int>& rank = constraints.rank; !rank.empty()) {
    map.add("rank", rank.size() == 1 ? std::to_string(rank[0]) : indices_yaml(rank));
  }
  yaml::Map attributes;
  for (const AttributeRule& rule : constraints.attributes)
    attributes.add(rule.name, yaml::list(rule.allowed, choice_yaml));
  map.add_flow("attributes", attributes);
  yaml::Map inputs;
  for (const InputRule& rule : constraints.inputs) inputs.add(rule.input, input_rule_yaml(rule));
  map.add_flow("inputs", inputs);
  if (!constraints.keeps_axes.empty()) map.add("keeps_axes", indices_yaml(constraints.keeps_axes));
  if (!constraints.any_of.empty()) map.add("any_of", yaml::list(constraints.any_of, constraints_yaml));
  yaml::Map require;
  for (const auto& [reason, condition] : constraints.require) require.add(reason, yaml::quote(condition));
  map.add_flow("require", require);
  if (constraints.quantised) map.add("quantised", yaml::list(*constraints.quantised, constraints_yaml));
  return map.flow();
}

std::string ops_yaml(const std::vector<OpRule>& rules, bool all, bool one_line) {
  if (all && rules.empty()) return yaml::quote("*");
  std::vector<std::string> entries;
  if (all) entries.push_back(yaml::quote("*"));
  bool constrained = false;
  for (const OpRule& rule : rules) {
    if (rule.constraints == Constraints()) {
      entries.push_back(yaml::quote(rule.op));
      continue;
    }
    constrained = true;
    yaml::Map entry;
    entry.add(rule.op, constraints_yaml(rule.constraints));
    entries.push_back(one_line ? entry.flow() : entry.lines());
  }
  return one_line || !constrained ? yaml::list(entries, std::identity()) : yaml::items(entries);
}

std::string fault_yaml(const Fault& fault) {
  yaml::Map map;
  map.add("at", name_of(fault.at));
  map.add("kind", name_of(fault.kind));
  if (fault.call) map.add("call", std::to_string(*fault.call));
  if (!fault.op.empty()) map.add("op", yaml::quote(fault.op));
  if (fault.form) map.add("form", name_of(*fault.form));
  if (fault.once) map.add("once", yaml::flag(true));
  if (fault.seconds > 0) map.add("seconds", yaml::number(fault.seconds));
  return map.flow();
}

yaml::Map cost_map(const Cost& cost) {
  const Cost usual;
  yaml::Map map;
  if (cost.compute != usual.compute) map.add("compute", yaml::number(cost.compute));
  if (cost.launch != usual.launch) map.add("launch", yaml::number(cost.launch));
  if (cost.per_byte != usual.per_byte) map.add("per_byte", yaml::number(cost.per_byte));
  return map;
}

// The names that a reader would take for mistakes, unless they are declared.
std::set<std::string> other_ops(const Profile& profile) {
  std::set<std::string> others;
  const auto note = [&](const std::string& op) {
    if (!op.empty() && !is_known_operator(op) && (is_in_closed_domain(op) || doubt_about(op))) others.insert(op);
  };
  for (const OpRule& rule : profile.ops) note(rule.op);
  if (profile.fuses) {
    for (const OpRule& rule : *profile.fuses) note(rule.op);
  }
  for (const auto* list : {&profile.except, &profile.except_nhwc, &profile.stops_at, &profile.not_alone}) {
    for (const std::string& op : *list) note(op);
  }
  for (const Fault& fault : profile.faults) note(fault.op);
  return others;
}

void add_names(yaml::Map& map, std::string_view key, const std::vector<std::string>& names) {
  if (!names.empty()) map.add(key, yaml::list(names, yaml::quote));
}

void add_step_rules(yaml::Map& map, const DeviceInfo& device) {
  if (device.boundary_dtypes) map.add("boundary_dtypes", dtypes_yaml(*device.boundary_dtypes));
  if (device.max_partitions) map.add("max_partitions", std::to_string(*device.max_partitions));
  if (device.min_partition_nodes != 1) map.add("min_partition_nodes", std::to_string(device.min_partition_nodes));
  add_names(map, "not_alone", device.not_alone);
  if (!device.constant_partitions) map.add("constant_partitions", yaml::flag(false));
}

yaml::Map profile_map(const Profile& profile, bool one_line) {
  const Profile usual;
  yaml::Map map;
  map.add("name", yaml::quote(profile.name));
  if (!profile.description.empty()) map.add("description", yaml::quote(profile.description));
  if (profile.runtime != usual.runtime) map.add("runtime", name_of(profile.runtime));
  if (profile.kind != usual.kind) map.add("kind", name_of(profile.kind));
  if (!profile.nodes || !profile.all_ops || !profile.ops.empty()) {
    map.add("ops", ops_yaml(profile.ops, profile.all_ops, one_line));
  }
  if (profile.fuses) map.add("fuses", ops_yaml(*profile.fuses, false, one_line));
  if (const auto others = other_ops(profile); !others.empty()) map.add("other_ops", yaml::list(others, yaml::quote));
  add_names(map, "except", profile.except);
  add_names(map, "stops_at", profile.stops_at);
  if (profile.nodes) map.add("nodes", yaml::list(*profile.nodes, yaml::quote));
  if (profile.dtypes) map.add("dtypes", dtypes_yaml(*profile.dtypes));
  if (profile.shapes != usual.shapes) map.add("shapes", name_of(profile.shapes));
  if (profile.max_rank) map.add("max_rank", std::to_string(*profile.max_rank));
  if (profile.max_dim) map.add("max_dim", std::to_string(*profile.max_dim));
  if (profile.empty_tensors != usual.empty_tensors) map.add("empty_tensors", yaml::flag(profile.empty_tensors));
  if (profile.control_flow != usual.control_flow) map.add("control_flow", name_of(profile.control_flow));
  add_step_rules(map, profile);
  if (profile.precision != usual.precision) map.add("precision", name_of(profile.precision));
  if (profile.layout != usual.layout) map.add("layout", name_of(profile.layout));
  add_names(map, "except_nhwc", profile.except_nhwc);
  add_names(map, "ignored_options", profile.ignored_options);
  if (profile.shape_reports != usual.shape_reports) map.add("shape_reports", name_of(profile.shape_reports));
  map.add_flow("cost", cost_map(profile.cost));
  if (!profile.concurrent_runs) map.add("concurrent_runs", yaml::flag(false));
  if (!profile.faults.empty()) map.add("faults", yaml::list(profile.faults, fault_yaml));
  if (profile.device_memory != usual.device_memory) map.add("device_memory", yaml::flag(profile.device_memory));
  return map;
}

}  // namespace

std::string to_yaml(const Profile& profile) { return profile_map(profile, false).lines() + '\n'; }

std::string to_yaml_entry(const Profile& profile) {
  std::string line = profile_map(profile, true).flow();
  return line.size() <= line_width ? line : profile_map(profile, false).lines();
}

}  // namespace fakenpu
