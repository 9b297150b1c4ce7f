#include "drivers_fake/hosted/log_lines.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>

#include "sim/base/enum_names.h"
#include "sim/base/fail.h"
#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

using Line = nlohmann::ordered_json;

template <class Items, class Convert>
Line json_list(const Items& items, const Convert& convert) {
  Line list = Line::array();
  for (const auto& item : items) list.emplace_back(convert(item));
  return list;
}

const Line& list_at(const Line& line, const char* key) {
  static const Line empty = Line::array();
  return line.contains(key) ? line[key] : empty;
}

template <NamedEnum Enum>
std::optional<Enum> enum_at(const Line& line, const char* key) {
  if (!line.contains(key)) return std::nullopt;
  return from_name<Enum>(line[key].get_ref<const std::string&>()).value();
}

template <class Key>
void add_name(std::unordered_map<std::string, Key>& ids, std::string_view name, Key id) {
  if (const auto [known, is_new] = ids.emplace(name, id); !is_new) known->second = Key();
}

}  // namespace

std::string to_json_line(const LogEntry& entry, const Model& model, const LogSource& source) {
  const auto node_name = [&](NodeId node) { return label(model, node); };
  const auto value_name = [&](ValueId value) { return model.values[value].name; };
  Line line;
  const auto add_list = [&](const char* key, const auto& items, const auto& convert) {
    if (!items.empty()) line[key] = json_list(items, convert);
  };
  line["event"] = name_of(entry.kind);
  line["provider"] = source.provider;
  line["device"] = source.device;
  if (entry.step) line["step"] = *entry.step;
  if (entry.is_call()) line["reply"] = name_of(entry.reply);
  if (entry.fault) line["fault"] = name_of(*entry.fault);
  if (entry.fault) line["fault_index"] = entry.fault_index;
  if (entry.kind == EntryKind::failure) line["status"] = name_of(entry.status);
  if (!entry.cause.empty()) line["cause"] = entry.cause;
  if (entry.duration != 0 && std::isfinite(entry.duration)) line["duration"] = entry.duration;
  if (entry.after_layout) line["after_layout"] = true;
  add_list("nodes", entry.nodes, node_name);
  add_list("ops", entry.nodes, [&](NodeId node) { return qualified_op(model.nodes[node]); });
  add_list("inputs", entry.inputs, value_name);
  add_list("outputs", entry.outputs, value_name);
  add_list("groups", entry.groups, [&](const std::vector<NodeId>& group) { return json_list(group, node_name); });
  add_list("refusals", entry.refusals, [&](const RefusedNode& refused) {
    Line refusal;
    refusal["node"] = node_name(refused.node);
    refusal["op"] = model.nodes[refused.node].op;
    refusal["rule"] = refused.rule;
    refusal["reason"] = refused.reason;
    return refusal;
  });
  return line.dump(-1, ' ', false, Line::error_handler_t::replace) + '\n';
}

LogReader::LogReader(const Model& model, std::map<std::string, DeviceId> device_of_provider)
    : model_(model), device_of_provider_(std::move(device_of_provider)) {
  for (const NodeId node : nested_nodes(model)) add_name(nodes_, label(model, node), node);
  for (const ValueId value : model.values.ids()) add_name(values_, model.values[value].name, value);
}

NodeId LogReader::node_named(const std::string& name, std::string op) {
  NodeId& node = nodes_[name];
  // If a runtime replaces a node by its function, the last of the new nodes has the old one's label.
  std::string& logged_op = logged_ops_[name];
  if (!op.empty() && !logged_op.empty() && op != logged_op) node = NodeId();
  if (!op.empty()) logged_op = op;
  if (!node) {
    node = NodeId(model_.nodes.size() + log.added_nodes.size());
    log.added_nodes.push_back({name, std::move(op)});
  }
  return node;
}

Result<> LogReader::read(std::string_view lines) try {
  for (const auto text : std::views::split(lines, '\n')) {
    if (text.empty()) continue;
    const Line line = Line::parse(text.begin(), text.end());
    LogEntry entry{.kind = enum_at<EntryKind>(line, "event").value(),
                   .device = device_of_provider_.at(line.at("provider")),
                   .step = line.contains("step") ? std::optional(line["step"].get<int>()) : std::nullopt,
                   .reply = enum_at<DriverStatus>(line, "reply").value_or(DriverStatus::ok),
                   .fault = enum_at<FaultKind>(line, "fault"),
                   .fault_index = line.value("fault_index", std::size_t{0}),
                   .status = enum_at<Status>(line, "status").value_or(Status::ok),
                   .cause = line.value("cause", ""),
                   .duration = line.value("duration", 0.0)};
    entry.after_layout = line.value("after_layout", false);
    for (const Line& name : list_at(line, "nodes"))
      entry.nodes.push_back(node_named(name, line.at("ops").at(entry.nodes.size())));
    for (const Line& name : list_at(line, "inputs")) entry.inputs.push_back(values_[name]);
    for (const Line& name : list_at(line, "outputs")) entry.outputs.push_back(values_[name]);
    for (const Line& group : list_at(line, "groups")) {
      entry.groups.emplace_back();
      for (const Line& name : group) entry.groups.back().push_back(node_named(name, ""));
    }
    for (const Line& refusal : list_at(line, "refusals")) {
      const NodeId node = node_named(refusal.at("node"), refusal.at("op"));
      entry.refusals.push_back({node, refusal.at("rule"), refusal.at("reason")});
    }
    log.entries.push_back(std::move(entry));
  }
  return {};
} catch (const std::exception& error) {
  return fail(Status::invalid_input, "line {} of the trace is no entry: {}", log.entries.size() + 1, error.what());
}

}  // namespace fakenpu
