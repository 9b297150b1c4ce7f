#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "drivers_fake/profile/profile.h"
#include "sim/graph/model.h"
#include "sim/partition/options.h"

// A fuzz case, a regression test and a bug report. docs/scenarios.md gives the meaning of each key.
namespace fakenpu {

// `custom` is a target that a user has built into a program of their own, and `command` is their adapter.
enum class TargetKind : std::uint8_t { native, ort, custom, command, tflite, torch_fx };

constexpr auto enum_names(TargetKind) {
  return std::to_array<std::string_view>({"native", "ort", "custom", "command", "tflite", "torch-fx"});
}

// Whether the runs go to a second session, which loads the compiled model that the first saved, and where that model
// keeps its compiled steps.
enum class Reload : std::uint8_t { never, embedded, beside };

constexpr auto enum_names(Reload) { return std::to_array<std::string_view>({"never", "embedded", "beside"}); }

// Whether inputs and outputs are bound before each run, and in whose memory the outputs are then asked for.
enum class IoBinding : std::uint8_t { none, host, device };

constexpr auto enum_names(IoBinding) { return std::to_array<std::string_view>({"none", "host", "device"}); }

struct Input {
  std::string name;
  Tensor tensor;
  std::optional<std::uint64_t> seed;  // if so, `tensor` is `seeded_tensor` of it, and the file holds only the seed

  bool operator==(const Input&) const = default;
};

struct ExpectedOutput {
  std::string name;
  Shape shape;
  Tensor values;  // may be absent. Of the output's declared type.

  bool operator==(const ExpectedOutput&) const = default;
};

struct RunExpectation {
  std::optional<Status> status;
  std::vector<std::string> message;
  std::optional<int> fallbacks;
  std::vector<ExpectedOutput> outputs;

  bool operator==(const RunExpectation&) const = default;
};

struct Run {
  std::vector<Input> inputs;
  std::map<std::string, std::size_t> output_capacity;
  RunExpectation expect;
  bool concurrent = false;  // it starts while the run before it is under way

  bool operator==(const Run&) const = default;
};

struct PrepareExpectation {
  std::optional<Status> status;
  std::vector<std::string> message;
  std::map<std::string, std::string> placement;  // node label to device name
  std::map<std::string, int> steps;              // by device name
  std::vector<std::string> folded;

  bool operator==(const PrepareExpectation&) const = default;
};

// What the fuzzer saw when it saved the scenario. For readers: replay checks none of it.
struct FindingNote {
  std::string property;
  std::string message;
  std::vector<std::string> grouping;  // as a user's heuristic returned it, a line per group: "npu: a, b"

  bool operator==(const FindingNote&) const = default;
};

struct Scenario {
  std::string description;
  TargetKind target = TargetKind::native;
  Model model;
  // Set, with an empty model, if the model cannot be loaded and `expect.status` names that status.
  std::optional<Error> model_error;
  std::vector<Profile> devices;
  Options options;
  // A built-in's name, or that of a user's heuristic. A scenario never replays on another than it names.
  std::string heuristic = "fewest-steps";
  bool optimize = false;  // the target's graph optimisation, if it has one
  Reload reload = Reload::never;
  IoBinding io_binding = IoBinding::none;
  PrepareExpectation expect;
  std::vector<Run> runs;  // the reader supplies one on seeded inputs if the file has no `runs`
  std::optional<FindingNote> finding;
  // The name of the user's provider that the scenario is about, if any. It does not replay without one.
  std::string provider;
  // So many sessions have been prepared, run and released in the process before the one that is judged.
  int earlier_sessions = 0;
  std::string partitioner;  // one of the target's own, if it has several; empty for its first

  bool operator==(const Scenario&) const = default;
};

}  // namespace fakenpu
