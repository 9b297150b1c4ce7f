#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/targets/traits.h"
#include "scenarios/format/scenario.h"
#include "sim/ops/operators.h"

namespace fakenpu {
namespace generation {
struct InputRules;
struct Steering;
}  // namespace generation

struct CountRange {
  int min = 0;
  int max = 0;  // included
};

struct GeneratorOptions {
  // Those in bodies count too. If absent: 1 to 24, mostly few, and now and then hundreds; up to 40 for a given
  // `heuristic`.
  std::optional<CountRange> nodes;
  CountRange devices{1, 3};
  TargetKind target = TargetKind::native;  // that the cases name
  bool optimize = false;
  std::optional<std::string> heuristic;  // for every case; if absent, each case draws a built-in one
  std::vector<std::string> ops;          // if given, only these operators
  std::vector<Profile> fixed_devices;    // if given, every case has exactly these
  std::optional<bool> host_cpu;          // if given, not drawn
  std::optional<CpuDevices> cpu_devices;
  // If given, every case has this model and its bounds, with random devices, faults and shapes around it.
  // Its runs supply inputs that must be valid, such as indices.
  std::optional<Scenario> around;
  std::shared_ptr<const generation::InputRules> input_rules;  // what a trial of `around` has learnt, if any
  std::shared_ptr<const generation::Steering> steering;       // what probes have shown of the target, if anything
  // What the cases may need. Campaigns take it from their target; `generate` alone assumes our own runtime.
  std::optional<Traits> traits;
};

// Case `index` of a campaign. It depends on nothing but these arguments, on any platform.
Scenario generate(std::uint64_t seed, std::uint64_t index, const GeneratorOptions& options, const Operators& operators);

// The case that a coverage-guided fuzzer's bytes stand for. Any bytes give a valid one.
Scenario generate(std::span<const std::uint8_t> bytes, const GeneratorOptions& options, const Operators& operators);

// What `ops` may hold, sorted, and spelled as in profiles.
std::vector<std::string_view> generated_operators();

}  // namespace fakenpu
