#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "fuzz/campaign/footprint.h"
#include "fuzz/properties/check.h"
#include "fuzz/shrink/shrinker.h"

// What workers and their parents send each other. Both sides are one program, so the bytes need no stable form.
namespace fakenpu {

// To a worker of an IsolatedChecker.
struct CheckRequest {
  Scenario scenario;
  CheckOptions options;
  std::optional<Finding> failure;  // if given, the scenario just killed a worker; only look for a known fault
};

// Asks for a case of a campaign without these operators. The reply is an optional Scenario.
struct CutRequest {
  std::uint64_t index = 0;
  std::vector<std::string> operators;
};

struct TargetStarted {
  std::string name;
  Traits traits;
};

// A case of a campaign that failed. Those that pass send nothing.
struct FailedCase {
  std::uint64_t index = 0;
  Finding finding;
  std::optional<Scenario> scenario;  // left out if the parent has an earlier one that breaks this rule
  Footprint has;
  std::vector<std::string> known_faults;  // all that the case met
};

struct Skip {
  std::string reason;
};

// From a worker that has a target. An error says why it has none.
using WorkerReply = std::variant<Error, TargetStarted, Verdict, FailedCase, Skip>;

// A part of a scenario that gives wrong values.
struct WrongValues {
  Scenario scenario;
  Finding finding;
};

// From a worker that shrinks.
struct ShrunkFinding {
  Shrunk shrunk;    // its scenario has a FindingNote
  Finding finding;  // as that scenario shows it
  // False if the scenario did not fail again in a fresh process. It is then left as it was.
  bool recurs = true;
  // These two are worked out only for a campaign.
  Footprint needs;
  std::optional<WrongValues> upstream;  // if given, the finding is only a consequence of it
};

// For the messages above, InputSearch, Steering and Result<std::string>. `decode` throws if the bytes are damaged.
template <class Message>
std::string encode(const Message& message);
template <class Message>
Message decode(std::string_view bytes);

}  // namespace fakenpu
