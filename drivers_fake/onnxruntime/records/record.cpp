#include "drivers_fake/onnxruntime/records/record.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/base/enum_names.h"
#include "sim/base/fail.h"

namespace fakenpu {
namespace {

using Json = nlohmann::ordered_json;

template <class Enum>
std::optional<Enum> named(const Json& json, const char* key) {
  return from_name<Enum>(json.value(key, ""));
}

template <class T>
void read_if_present(const Json& json, const char* key, T& into) {
  if (const auto found = json.find(key); found != json.end()) found->get_to(into);
}

Record from_json(const Json& json) {
  Record record{.kind = named<RecordKind>(json, "event").value(),
                .provider = json.at("provider"),
                .device = json.at("device"),
                .reply = named<DriverStatus>(json, "reply"),
                .fault = named<FaultKind>(json, "fault"),
                .status = named<Status>(json, "status")};
  if (json.contains("step")) record.step = json.at("step").get<int>();
  read_if_present(json, "cause", record.cause);
  read_if_present(json, "duration", record.duration);
  read_if_present(json, "nodes", record.nodes);
  read_if_present(json, "inputs", record.inputs);
  read_if_present(json, "groups", record.groups);
  if (!json.contains("refusals")) return record;
  for (const Json& refusal : json.at("refusals")) {
    record.refusals.push_back({refusal.at("node"), refusal.at("op"), refusal.at("rule"), refusal.at("reason")});
  }
  return record;
}

// Building a JSON tree for each record took a twentieth of a fuzz case, so lines are put together as text.
void append(std::string& line, std::string_view text) {
  const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    ((line += '"') += text) += '"';
  } else {
    line += Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
  }
}

void append(std::string& line, const RefusedNode& refusal);

template <class Item>
void append(std::string& line, const std::vector<Item>& items) {
  line += '[';
  for (const Item& item : items) append(&item == items.data() ? line : line += ',', item);
  line += ']';
}

template <class Value>
void add_key(std::string& line, std::string_view key, const Value& value) {
  if (!value.empty()) append(((line += ",\"") += key) += "\":", value);
}

void append(std::string& line, const RefusedNode& refusal) {
  append(line += "{\"node\":", refusal.node);
  append(line += ",\"op\":", refusal.op);
  append(line += ",\"rule\":", refusal.rule);
  append(line += ",\"reason\":", refusal.reason);
  line += '}';
}

}  // namespace

std::string to_json_line(const Record& record) {
  std::string line = "{\"event\":";
  append(line, name_of(record.kind));
  append(line += ",\"provider\":", record.provider);
  append(line += ",\"device\":", record.device);
  if (record.step) line += ",\"step\":" + std::to_string(*record.step);
  if (record.reply) add_key(line, "reply", name_of(*record.reply));
  if (record.fault) add_key(line, "fault", name_of(*record.fault));
  if (record.status) add_key(line, "status", name_of(*record.status));
  add_key(line, "cause", record.cause);
  if (record.duration != 0 && std::isfinite(record.duration)) line += fmt::format(",\"duration\":{}", record.duration);
  add_key(line, "nodes", record.nodes);
  add_key(line, "inputs", record.inputs);
  add_key(line, "groups", record.groups);
  add_key(line, "refusals", record.refusals);  // last, so that a reader can cut them off
  return line + "}\n";
}

Result<std::vector<Record>> parse_records(std::string_view lines, bool with_refusals) {
  std::vector<Record> records;
  try {
    while (!lines.empty()) {
      const std::size_t end = std::min(lines.find('\n'), lines.size() - 1) + 1;
      const std::string_view line = lines.substr(0, end);
      const std::size_t cut = with_refusals ? line.npos : line.find(",\"refusals\":");
      records.push_back(
          from_json(Json::parse(cut == line.npos ? std::string(line) : std::string(line.substr(0, cut)) + '}')));
      lines.remove_prefix(end);
    }
  } catch (const std::exception& error) {
    return fail(Status::invalid_input, "line {} of the trace is no record: {}", records.size() + 1, error.what());
  }
  return records;
}

}  // namespace fakenpu
