// Half precision and the rules about steps: a runtime that ignores or overdoes one of them must be caught.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "fuzz/generate/generator.h"
#include "fuzz/properties/check.h"
#include "fuzz/targets/native.h"
#include "scenarios/format/file.h"

namespace fakenpu {
namespace {

using DeviceChange = std::function<void(Profile&)>;

// Our own runtime, on devices that are not quite those of the scenario.
class MisreadDevices : public Target {
 public:
  MisreadDevices(const Operators& kernels, DeviceChange change) : kernels_(kernels), change_(std::move(change)) {}

  std::string name() const override { return "misread"; }
  const Traits& traits() const override { return native_traits(); }
  Observation observe(const Scenario& scenario) override {
    Scenario misread = scenario;
    change_(misread.devices.back());
    return make_native_target(kernels_)->observe(misread);
  }

 private:
  const Operators& kernels_;
  DeviceChange change_;
};

// What the properties say of a bundled scenario, without its own expectations.
std::vector<std::string> findings_in(
    const std::string& name, const DeviceChange& in_runtime, const DeviceChange& in_scenario = [](Profile&) {}) {
  Scenario scenario = load_scenario("scenarios/" + name + ".yaml").value();
  scenario.expect = {};
  for (Run& run : scenario.runs) run.expect = {};
  in_scenario(scenario.devices.back());
  const BuiltinOperators kernels;
  MisreadDevices target(kernels, in_runtime);
  std::vector<std::string> rules;
  for (const Finding& finding : check(scenario, target, kernels, {.deterministic = false}).findings)
    rules.push_back(finding.property + "/" + finding.rule);
  return rules;
}

TEST(HalfPrecision, MustBeAppliedExactlyWhereItIsAskedFor) {
  const auto single = [](Profile& device) { device.precision = DType::float32; };
  const auto half = [](Profile& device) { device.precision = DType::float16; };
  for (const std::string name : {"every_node_rounds", "fallback_changes_the_precision", "whole_loop_rounds"}) {
    const std::string path = "half_precision/" + name;
    EXPECT_THAT(findings_in(path, half), testing::IsEmpty()) << name;
    EXPECT_THAT(findings_in(path, single), testing::ElementsAre("same-results/values")) << name;
    EXPECT_THAT(findings_in(path, half, single), testing::ElementsAre("same-results/values")) << name;
  }
}

TEST(StepRules, MayNotBeIgnored) {
  const auto expect_caught = [](
                                 const std::string& name, const std::string& rule, const DeviceChange& ignore,
                                 const DeviceChange& ask = [](Profile&) {}) {
    EXPECT_THAT(findings_in(name, [](Profile&) {}, ask), testing::IsEmpty()) << name;
    EXPECT_THAT(findings_in(name, ignore, ask), testing::Contains("valid-plan/" + rule)) << name;
  };
  const auto any_size = [](Profile& device) { device.min_partition_nodes = 1; };
  expect_caught("step_rules/small_step_is_given_up", "min_partition_nodes", any_size);
  expect_caught("step_rules/fallback_heeds_the_rules", "min_partition_nodes", any_size);
  expect_caught("step_rules/lone_reshape", "not_alone", [](Profile& device) { device.not_alone.clear(); });
  expect_caught("step_rules/only_constants", "constant_partitions",
                [](Profile& device) { device.constant_partitions = true; });
  expect_caught("quantised/integers_at_the_boundary", "boundary_dtypes",
                [](Profile& device) { device.boundary_dtypes.reset(); });
  expect_caught(
      "step_rules/small_step_is_given_up", "max_partitions", [](Profile& device) { device.max_partitions.reset(); },
      [&](Profile& device) { any_size(device), device.max_partitions = 1; });
  expect_caught(
      "step_rules/small_step_is_given_up", "stops_at", [](Profile& device) { device.stops_at.clear(); },
      [](Profile& device) { device.stops_at = {"Neg"}; });
  EXPECT_THAT(findings_in("quantised/coreml_takes_the_operator_alone", [](Profile& device) { device.fuses.reset(); }),
              testing::ElementsAre("offloaded/whole group"));
  expect_caught(
      "quantised/integers_at_the_boundary", "dtypes", [](Profile& device) { device.dtypes.reset(); },
      [](Profile& device) { device.boundary_dtypes.reset(), device.dtypes = {DType::int8}; });
}

TEST(StepRules, MayNotBeMadeUp) {
  const DeviceChange made_up[] = {[](Profile& device) { device.min_partition_nodes = 3; },
                                  [](Profile& device) { device.min_partition_nodes = 1, device.max_partitions = 1; },
                                  [](Profile& device) { device.min_partition_nodes = 1, device.not_alone = {"Relu"}; },
                                  [](Profile& device) { device.boundary_dtypes = {DType::int8}; }};
  for (const DeviceChange& change : made_up)
    EXPECT_THAT(findings_in("step_rules/small_step_is_given_up", change), testing::ElementsAre("offloaded/given up"));
  EXPECT_THAT(findings_in(
                  "quantised/coreml_takes_the_operator_alone", [](Profile& device) { device.fuses.emplace(); },
                  [](Profile& device) { device.fuses.reset(); }),
              testing::ElementsAre("offloaded/parted group"));
}

TEST(GeneratedCases, CatchARuntimeThatIgnoresAKey) {
  struct Ignored {
    std::string rule;  // that must break
    DeviceChange change;
  };
  std::vector<Ignored> uncaught{{"values", [](Profile& device) { device.precision = DType::float32; }},
                                {"dtypes", [](Profile& device) { device.dtypes.reset(); }},
                                {"boundary_dtypes", [](Profile& device) { device.boundary_dtypes.reset(); }},
                                {"max_partitions", [](Profile& device) { device.max_partitions.reset(); }},
                                {"min_partition_nodes", [](Profile& device) { device.min_partition_nodes = 1; }},
                                {"not_alone", [](Profile& device) { device.not_alone.clear(); }},
                                {"constant_partitions", [](Profile& device) { device.constant_partitions = true; }},
                                {"stops_at", [](Profile& device) { device.stops_at.clear(); }},
                                {"whole group", [](Profile& device) { device.fuses.reset(); }}};
  const BuiltinOperators kernels;
  for (std::uint64_t index = 0; index < 20'000 && !uncaught.empty(); ++index) {
    const Scenario scenario = generate(1, index, {.devices = {1, 1}}, kernels);
    std::erase_if(uncaught, [&](const Ignored& key) {
      Profile misread = scenario.devices.back();
      key.change(misread);
      if (misread == scenario.devices.back()) return false;
      MisreadDevices target(kernels, key.change);
      const Verdict verdict = check(scenario, target, kernels, {.deterministic = false});
      return std::ranges::contains(verdict.findings, key.rule, &Finding::rule);
    });
  }
  for (const Ignored& key : uncaught) ADD_FAILURE() << "no case breaks " << key.rule;
}

}  // namespace
}  // namespace fakenpu
