#include "drivers_fake/onnxruntime/records/record.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "drivers_fake/onnxruntime/records/flow.h"
#include "sim/base/enum_names.h"
#include "sim/base/fail.h"

namespace fakenpu {
namespace {

void read(FlowReader& reader, std::string& text) { text = reader.scalar(); }

template <class Number>
  requires std::is_arithmetic_v<Number>
void read(FlowReader& reader, Number& number) {
  const std::string_view word = reader.word();
  if (std::from_chars(word.begin(), word.end(), number).ptr != word.end()) throw FlowReader::Unreadable();
}

template <NamedEnum Enum>
void read(FlowReader& reader, Enum& value) {
  const std::optional<Enum> named = from_name<Enum>(reader.scalar());
  if (!named) throw FlowReader::Unreadable();
  value = *named;
}

void read(FlowReader& reader, RefusedNode& refusal);

template <class T>
void read(FlowReader& reader, std::optional<T>& value) {
  read(reader, value.emplace());
}

template <class Item>
void read(FlowReader& reader, std::vector<Item>& items) {
  reader.items("[]", [&] { read(reader, items.emplace_back()); });
}

void append(std::string& line, std::string_view text) { append_json_string(line, text); }

template <class Number>
  requires std::is_arithmetic_v<Number>
void append(std::string& line, Number number) {
  line += fmt::to_string(number);
}

template <NamedEnum Enum>
void append(std::string& line, Enum value) {
  append(line, name_of(value));
}

void append(std::string& line, const RefusedNode& refusal);

template <class T>
void append(std::string& line, const std::optional<T>& value) {
  append(line, *value);
}

template <class Item>
void append(std::string& line, const std::vector<Item>& items) {
  line += '[';
  for (const Item& item : items) append(&item == items.data() ? line : line += ',', item);
  line += ']';
}

// The text before each field of a line, for the reader and the writer alike. Keys always come in this order.
void for_each_field(auto& refusal, const auto& required) {
  required(R"({"node":)", refusal.node);
  required(R"(,"op":)", refusal.op);
  required(R"(,"rule":)", refusal.rule);
  required(R"(,"reason":)", refusal.reason);
}

void for_each_field(auto& record, const auto& required, const auto& optional) {
  required(R"({"event":)", record.kind);
  required(R"(,"provider":)", record.provider);
  required(R"(,"device":)", record.device);
  optional(R"(,"step":)", record.step);
  optional(R"(,"reply":)", record.reply);
  optional(R"(,"fault":)", record.fault);
  optional(R"(,"status":)", record.status);
  optional(R"(,"cause":)", record.cause);
  optional(R"(,"duration":)", record.duration);
  optional(R"(,"nodes":)", record.nodes);
  optional(R"(,"inputs":)", record.inputs);
  optional(R"(,"groups":)", record.groups);
}

constexpr std::string_view refusals_key = R"(,"refusals":)";  // last, so that a reader can skip them

bool is_worth_writing(double number) { return number != 0 && std::isfinite(number); }

template <class T>
bool is_worth_writing(const T& value) {
  return value != T();
}

void read(FlowReader& reader, RefusedNode& refusal) {
  for_each_field(refusal, [&](std::string_view key, std::string& text) {
    reader.expect(key);
    read(reader, text);
  });
  reader.expect("}");
}

void append(std::string& line, const RefusedNode& refusal) {
  for_each_field(refusal, [&](std::string_view key, const std::string& text) { append(line += key, text); });
  line += '}';
}

Record read_record(FlowReader& reader, bool with_refusals) {
  Record record;
  const auto required = [&](std::string_view key, auto& field) {
    reader.expect(key);
    read(reader, field);
  };
  const auto optional = [&](std::string_view key, auto& field) {
    if (reader.take(key)) read(reader, field);
  };
  for_each_field(record, required, optional);
  if (!with_refusals && reader.take(refusals_key)) {
    reader.skip_line();
  } else {
    optional(refusals_key, record.refusals);
    reader.expect("}");
  }
  reader.expect("\n");
  return record;
}

}  // namespace

std::string to_json_line(const Record& record) {
  std::string line;
  line.reserve(512);
  const auto required = [&](std::string_view key, const auto& field) { append(line += key, field); };
  const auto optional = [&](std::string_view key, const auto& field) {
    if (is_worth_writing(field)) required(key, field);
  };
  for_each_field(record, required, optional);
  optional(refusals_key, record.refusals);
  line += "}\n";
  return line;
}

Result<std::vector<Record>> parse_records(std::string_view lines, bool with_refusals) {
  std::vector<Record> records;
  records.reserve(static_cast<std::size_t>(std::ranges::count(lines, '\n')));
  try {
    for (FlowReader reader(lines); !reader.at_end();) records.push_back(read_record(reader, with_refusals));
  } catch (const FlowReader::Unreadable&) {
    return fail(Status::invalid_input, "line {} of the trace is no record", records.size() + 1);
  }
  return records;
}

}  // namespace fakenpu
