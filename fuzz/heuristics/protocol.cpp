#include "fuzz/heuristics/protocol.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "sim/base/enum_names.h"
#include "sim/base/fail.h"

namespace fakenpu {
namespace {

using nlohmann::json;

// Problems are written as text, since a tree for a million nodes would take gigabytes.
std::string quoted_text(std::string_view text) {
  return json(text).dump(-1, ' ', true, json::error_handler_t::replace);
}

template <class Items, class Write>
std::string list_of(const Items& items, Write write) {
  std::string text = "[";
  for (const auto& item : items) {
    if (text.size() > 1) text += ", ";
    text += write(item);
  }
  return text += ']';
}

std::string list_of(const Problem::Positions& positions) { return fmt::format("[{}]", fmt::join(positions, ", ")); }

std::string position_or_null(int position) { return position < 0 ? "null" : std::to_string(position); }

std::string write_dim(const Dim& dim) {
  if (dim.is_fixed()) return std::to_string(dim.min);
  return fmt::format("[{}, {}]", dim.min, dim.is_bounded() ? std::to_string(dim.max) : "null");
}

std::string write_cost(const Problem::Device& device) {
  return fmt::format(R"({{"compute": {}, "launch": {}, "per_byte": {}}})", device.cost.compute, device.cost.launch,
                     device.cost.per_byte);
}

std::string write_node(const Problem::Node& node) {
  return fmt::format(
      R"({{"op": {}, "preds": {}, "devices": {}, "name": {}, "inputs": {}, "outputs": {}, "elements": {}, )"
      R"("work": {}, "weight_bytes": {}}})",
      quoted_text(node.op), list_of(node.preds), list_of(node.devices), quoted_text(node.name), list_of(node.inputs),
      list_of(node.outputs), node.elements, node.work(), node.weight_bytes);
}

std::string write_value(const Problem::Value& value) {
  const Facts unknown;
  const Facts& facts = value.facts != nullptr ? *value.facts : unknown;
  return fmt::format(R"({{"name": {}, "dtype": "{}", "shape": {}, "bytes": {}, "producer": {}, "is_output": {}}})",
                     quoted_text(value.name), name_of(facts.dtype),
                     facts.dims ? list_of(*facts.dims, write_dim) : "null", value.bytes,
                     position_or_null(value.producer), value.is_output);
}

// Null if it is absent, or `object` is no object.
const json& member(const json& object, const char* key) {
  static const json absent;
  const auto found = object.find(key);
  return found != object.end() ? *found : absent;
}

std::optional<int> read_position(const json& number) {
  if (!number.is_number_integer() || std::abs(number.get<double>()) > INT32_MAX) return std::nullopt;
  return number.get<int>();
}

Result<Group> read_group(const json& object, std::size_t index) {
  const std::optional<int> device = read_position(member(object, "device"));
  if (!device) return fail(Status::invalid_plan, R"(has no position as "device" of group {})", index);
  const json& nodes = member(object, "nodes");
  if (!nodes.is_array()) return fail(Status::invalid_plan, R"(has no list "nodes" in group {})", index);
  Group group{.device = *device};
  for (const json& item : nodes) {
    const std::optional<int> node = read_position(item);
    if (!node)
      return fail(Status::invalid_plan, R"(has something other than a position in "nodes" of group {})", index);
    group.nodes.push_back(*node);
  }
  return group;
}

}  // namespace

std::string write_problem(const Problem& problem) {
  const auto write_name = [](const Problem::Device& device) { return quoted_text(device.name); };
  return fmt::format(R"({{"devices": {}, "nodes": {}, "values": {}, "costs": {}, "host_cpu": {}, "control": {}}}{})",
                     list_of(problem.devices, write_name), list_of(problem.nodes, write_node),
                     list_of(problem.values, write_value), list_of(problem.devices, write_cost), problem.has_host_cpu,
                     position_or_null(problem.control), '\n');
}

Result<Grouping> read_reply(std::string_view line) {
  const json reply = json::parse(line, nullptr, false);
  if (reply.is_discarded()) return fail(Status::invalid_plan, "is not valid JSON");
  const json& groups = member(reply, "groups");
  if (!groups.is_array()) return fail(Status::invalid_plan, R"(is no object with a list "groups")");
  const json& promise = member(reply, "offloads_all");
  if (!promise.is_null() && !promise.is_boolean()) {
    return fail(Status::invalid_plan, R"(has neither true nor false as "offloads_all")");
  }

  Grouping grouping({}, promise.is_boolean() && promise.get<bool>());
  for (const json& object : groups) {
    FAKENPU_LET(group, read_group(object, grouping.groups.size()));
    grouping.groups.push_back(std::move(group));
  }
  return grouping;
}

}  // namespace fakenpu
