#include <gmock/gmock.h>

#include "fuzz/properties/check.h"
#include "scenarios/format/file.h"

// The same properties on a runtime that shows none of its insides. Each test spoils a good session.
namespace fakenpu {
namespace {

using testing::ElementsAre;

class OtherRuntime : public testing::Test, public Target {
 protected:
  std::string name() const override { return "other"; }
  const Traits& traits() const override { return stated; }

  Observation observe(const Scenario& given) override {
    if (given.devices.empty()) return {.runs = {{given.optimize ? optimised : alone}}};
    Observation seen{.steps = steps, .runs = {result}};
    if (stated.fake_devices != Support::yes) return seen;
    seen.log = Log{prepare, {prepare.size(), prepare.size() + run.size()}, {}, /*is_hosted=*/true};
    seen.log->entries.append_range(run);
    seen.log->entries.append_range(release);
    return seen;
  }

  Verdict verdict() { return check(scenario, *this, BuiltinOperators()); }
  std::string findings() {
    std::string text;
    for (const Finding& finding : verdict().findings)
      text += (text.empty() ? "" : ", ") + finding.property + ": " + finding.rule;
    return text;
  }

  static constexpr DeviceId npu{0};
  static constexpr NodeId a{0};
  Scenario scenario = parse_scenario(R"(
    fakenpu: 1
    model: '<ir_version: 10, opset_import: ["" : 21]> g (float[N] x) => (float[N] y) { a = Neg(x) y = Abs(a) }'
    devices: [{name: npu, ops: [Neg]}]
    runs: [{inputs: {x: {shape: [3], values: [1, 2, 3]}}}])")
                          .value();
  Traits stated{.bounds = BoundsCheck::by_devices,
                .fake_devices = Support::yes,
                .cpu_switches = Support::yes,
                .falls_back = Support::no,
                .exact_statuses = true,
                .optimises = true,
                .has_cpu_gaps = true};
  std::vector<PlacedStep> steps{{"npu", {"a"}}, {"cpu", {"y"}}};
  RunResult result{.outputs = {scenario.runs[0].inputs[0].tensor}};
  std::optional<Error> alone;
  std::optional<Error> optimised;
  std::vector<LogEntry> prepare{
      {.kind = EntryKind::query, .device = npu, .nodes = {a}, .groups = {{a}}},
      {.kind = EntryKind::compile, .device = npu, .step = 0, .nodes = {a}, .inputs = scenario.model.main().inputs}};
  std::vector<LogEntry> run{{.kind = EntryKind::execute, .device = npu, .step = 0}};
  std::vector<LogEntry> release{{.kind = EntryKind::release, .device = npu}};
};

TEST_F(OtherRuntime, AGoodSessionPasses) { EXPECT_TRUE(verdict().passed()); }

TEST_F(OtherRuntime, AGroupThatSilentlyRunsOnTheCpu) {
  prepare.pop_back();
  run.clear();
  steps[0].device = "cpu";
  EXPECT_EQ(findings(), "offloaded: dropped group");
}

TEST_F(OtherRuntime, AClaimedNodeInNoGroup) {
  prepare[0].nodes.emplace_back(1);
  EXPECT_EQ(findings(), "offloaded: left behind");
  scenario.heuristic = "cost";
  EXPECT_EQ(findings(), "");
}

TEST_F(OtherRuntime, AStepOnADeviceThatDidNotTakeIt) {
  steps[1].device = "npu";
  EXPECT_EQ(findings(), "valid-plan: wrong report");
  stated = {};
  EXPECT_EQ(findings(), "valid-plan: unclaimed node");
}

TEST_F(OtherRuntime, AGroupCompiledOrExecutedTwice) {
  run.push_back(run.back());
  EXPECT_EQ(findings(), "bounded-work: executed again");
  prepare.push_back(prepare.back());
  EXPECT_EQ(findings(), "bounded-work: compiled twice");
}

TEST_F(OtherRuntime, ACpuThatIsOffButUsed) {
  scenario.options.host_cpu = false;
  EXPECT_EQ(findings(), "cpu-mode: host");
}

TEST_F(OtherRuntime, AFaultThatDoesNotReachTheCaller) {
  run[0].reply = DriverStatus::error;
  run[0].fault = FaultKind::error;
  EXPECT_EQ(findings(), "expected-status: device failure ignored");
  run.push_back({.kind = EntryKind::failure, .device = npu, .status = Status::device_failed, .cause = "injected"});
  EXPECT_EQ(findings(), "expected-status: failure ignored");
  result = {Error{Status::device_failed, "something else"}};
  EXPECT_EQ(findings(), "expected-status: failure not reported");
  result.error->message = "it was injected";
  EXPECT_EQ(findings(), "");
}

TEST_F(OtherRuntime, AFailureIsBlamedByExperiment) {
  result = {Error{Status::invalid_input, "Missing Input: a"}};
  scenario.optimize = true;
  EXPECT_EQ(findings(), "expected-status: run: invalid_input");
  optimised = result.error;
  EXPECT_EQ(findings(), "expected-status: optimiser: invalid_input");
  alone = result.error;
  EXPECT_TRUE(verdict().skipped);
}

TEST_F(OtherRuntime, WithoutALogACauseMustStillApplyToTheCase) {
  stated = {};
  result = {Error{Status::device_failed, "it failed"}};
  scenario.options.max_tensor_bytes = 12;
  scenario.devices[0].max_dim = 3;
  scenario.devices[0].faults = {
      {.at = Phase::execute, .op = "Conv"}, {.at = Phase::query}, {.kind = FaultKind::corrupt}};
  EXPECT_EQ(findings(), "expected-status: run: device_failed");
  EXPECT_THAT(verdict().checked.unjudged, testing::IsSupersetOf({"same-results", "no-leak", "cpu-mode"}));
  const Scenario causeless = scenario;
  scenario.options.max_tensor_bytes = 11;
  EXPECT_EQ(findings(), "");
  (scenario = causeless).devices[0].max_dim = 2;
  EXPECT_EQ(findings(), "");
  (scenario = causeless).devices[0].faults[0].op = "Neg";
  EXPECT_EQ(findings(), "");
}

TEST_F(OtherRuntime, Bounds) {
  scenario.options.bounds = "x[1..2]";
  EXPECT_EQ(findings(), "bounds: reached a device");
  scenario.options.bounds = "x[1..3]";
  result = {Error{Status::out_of_bounds, "outside"}};
  EXPECT_EQ(findings(), "bounds: refused inside");
}

TEST_F(OtherRuntime, ADeviceThatIsNeverReleased) {
  release.clear();
  EXPECT_EQ(findings(), "no-leak: device");
}

TEST_F(OtherRuntime, AnObservationThatLacksAnOutputOrHasAStrangeDevice) {
  run[0].device = DeviceId(7);
  EXPECT_EQ(findings(), "valid-observation: log");
  result.outputs.clear();
  EXPECT_EQ(findings(), "valid-observation: outputs");
}

TEST_F(OtherRuntime, ExpectedValuesAllowForTheUsersToleranceAndForHalfPrecision) {
  scenario.runs[0].inputs[0].tensor = Tensor::of_numbers(DType::float32, {3}, {1, 2, 3.0005});
  scenario.runs[0].expect.outputs = {{"y", {3}, scenario.runs[0].inputs[0].tensor}};
  EXPECT_EQ(findings(), "same-results: values, expect: runs.outputs.y:values");
  users_tolerance = Tolerance{.absolute = 0.001};
  EXPECT_EQ(findings(), "");
  users_tolerance.reset();
  stated.rounding = Rounding::float16;
  EXPECT_EQ(findings(), "");
  scenario.runs[0].expect.outputs[0].values = Tensor::of_numbers(DType::float32, {3}, {1, 2, 4});
  EXPECT_EQ(findings(), "expect: runs.outputs.y:values");
}

TEST_F(OtherRuntime, ExpectationsForAnotherTargetAreListedAndOutputsAreDemanded) {
  scenario.expect.placement = {{"a", "cpu"}};
  scenario.runs[0].expect.outputs = {{"y", {3}}};
  const auto replayed = [&] { return check(scenario, *this, BuiltinOperators(), {.outputs_only = true}); };
  EXPECT_TRUE(replayed().passed());
  EXPECT_THAT(replayed().unchecked, ElementsAre("placement"));
  scenario.options.bounds = "x[1..2]";
  run.clear();
  result = {Error{Status::out_of_bounds, "outside"}};
  EXPECT_EQ(replayed().findings.at(0).property, "expect");
}

}  // namespace
}  // namespace fakenpu
