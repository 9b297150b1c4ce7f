#include "drivers_fake/onnxruntime/records/record.h"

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

}  // namespace

std::string to_json_line(const Record& record) {
  Json json;
  json["event"] = name_of(record.kind);
  json["provider"] = record.provider;
  json["device"] = record.device;
  if (record.step) json["step"] = *record.step;
  if (record.reply) json["reply"] = name_of(*record.reply);
  if (record.fault) json["fault"] = name_of(*record.fault);
  if (record.status) json["status"] = name_of(*record.status);
  if (!record.cause.empty()) json["cause"] = record.cause;
  if (record.duration != 0) json["duration"] = record.duration;
  if (!record.nodes.empty()) json["nodes"] = record.nodes;
  if (!record.inputs.empty()) json["inputs"] = record.inputs;
  if (!record.groups.empty()) json["groups"] = record.groups;
  for (const RefusedNode& refusal : record.refusals) {
    Json& entry = json["refusals"].emplace_back();
    entry["node"] = refusal.node;
    entry["op"] = refusal.op;
    entry["rule"] = refusal.rule;
    entry["reason"] = refusal.reason;
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Result<std::vector<Record>> parse_records(std::string_view lines) {
  std::vector<Record> records;
  try {
    while (!lines.empty()) {
      const std::size_t end = std::min(lines.find('\n'), lines.size() - 1) + 1;
      records.push_back(from_json(Json::parse(lines.substr(0, end))));
      lines.remove_prefix(end);
    }
  } catch (const std::exception& error) {
    return fail(Status::invalid_input, "line {} of the trace is no record: {}", records.size() + 1, error.what());
  }
  return records;
}

}  // namespace fakenpu
