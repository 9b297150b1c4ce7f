#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "fuzz/generate/generator.h"
#include "fuzz/targets/native.h"

// Short campaigns for a GoogleTest file. Cases run in forked workers, so a crash or a hang is shrunk like any finding.
//   EXPECT_TRUE(fakenpu::fuzz_heuristic("mine", my_heuristic));
namespace fakenpu {

struct FuzzOptions {
  std::uint64_t seed = 1;
  std::uint64_t cases = 10'000;
  GeneratorOptions generator;
};

struct FuzzResult {
  std::uint64_t cases = 0;           // that were checked
  std::optional<Finding> finding;    // the first, which ends the campaign
  std::optional<Scenario> shrunk;    // shows it, and notes the grouping that a user's heuristic returned
  std::optional<std::string> error;  // why nothing was tested, as when no device executed

  // A failure prints the finding and the scenario's file.
  operator ::testing::AssertionResult() const;
};

// `name` goes into the scenarios, so that they replay under a `run_cli` that has a heuristic of that name.
FuzzResult fuzz_heuristic(const std::string& name, const Heuristic& heuristic, FuzzOptions options = {});

// Our runtime on your driver and the host CPU. `make` is called for each session. Floats must be the reference's bit
// for bit, unless a tolerance is given.
FuzzResult fuzz_driver(const std::function<std::unique_ptr<Driver>()>& make, FuzzOptions options = {},
                       std::optional<Tolerance> tolerance = {});

// Your own runtime. `make` is called once in each worker.
FuzzResult fuzz_target(const std::function<std::unique_ptr<Target>()>& make, const FuzzOptions& options = {});

}  // namespace fakenpu
