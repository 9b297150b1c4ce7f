#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "drivers_fake/profile/profile.h"
#include "sim/base/result.h"

// The plugin's trace: one JSON object per line. The plugin writes it, and users and the `ort` target read it.
namespace fakenpu {

// The first three are driver calls.
enum class RecordKind : std::uint8_t { query, compile, execute, retry, failure, breach, release };

constexpr auto enum_names(RecordKind) {
  return std::to_array<std::string_view>({"query", "compile", "execute", "retry", "failure", "breach", "release"});
}

struct RefusedNode {
  std::string node;
  std::string op;
  std::string rule;
  std::string reason;

  bool operator==(const RefusedNode&) const = default;
};

struct Record {
  RecordKind kind = RecordKind::query;
  std::string provider;  // the name under which the library was registered
  std::string device;    // the profile's name
  std::optional<int> step;
  std::optional<DriverStatus> reply;  // of a driver call
  std::optional<FaultKind> fault;     // that took effect in it
  std::optional<Status> status;       // of a failure, as reported to ONNX Runtime
  std::string cause;
  double duration = 0;                           // simulated
  std::vector<std::string> nodes;                // query: those claimed; compile: those of the step
  std::vector<std::string> inputs;               // compile
  std::vector<std::vector<std::string>> groups;  // query: what ONNX Runtime was asked to fuse
  std::vector<RefusedNode> refusals;             // query

  bool operator==(const Record&) const = default;
};

// With its line break. What is absent or empty is left out.
std::string to_json_line(const Record& record);

// Reads what `to_json_line` wrote. Refusals are most of the text, and few readers need them.
Result<std::vector<Record>> parse_records(std::string_view lines, bool with_refusals = true);

}  // namespace fakenpu
