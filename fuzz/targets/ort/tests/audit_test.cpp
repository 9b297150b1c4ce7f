#include "fuzz/targets/ort/audit.h"

#include <gmock/gmock.h>

#include "scenarios/format/file.h"

namespace fakenpu {
namespace {

// A trial in which all went well. Each test spoils it as a faulty runtime would.
class AuditTest : public testing::Test {
 protected:
  static Record of_npu(Record record) {
    record.provider = provider_name(0);
    record.device = "npu";
    return record;
  }

  std::string findings() const {
    const auto control = [&](bool optimize) -> const Trial& { return optimize ? optimised : alone; };
    std::string text;
    for (const Finding& finding : audit({scenario, trial, {&scenario.devices[0]}, true, control}).findings) {
      text += (text.empty() ? "" : ", ") + finding.property + ": " + finding.rule;
    }
    return text;
  }

  Scenario scenario = parse_scenario(R"(
    fakenpu: 1
    model: '<ir_version: 10, opset_import: ["" : 21]> g (float[N] x) => (float[N] y) { a = Neg(x) y = Abs(a) }'
    devices: [{name: npu, ops: [Neg]}]
    runs: [{inputs: {x: {shape: [3], seed: 1}}}])")
                          .value();
  Trial alone{.runs = {Attempt()}};
  Trial optimised = alone;
  Trial trial{
      .creation = {.records = {of_npu({.kind = RecordKind::query, .nodes = {"a"}, .groups = {{"a"}}}),
                               of_npu({.kind = RecordKind::compile, .step = 0, .nodes = {"a"}, .inputs = {"x"}})}},
      .assignment = {{provider_name(0), {"a"}}, {std::string(cpu_provider), {"y"}}},
      .runs = {{.records = {of_npu({.kind = RecordKind::execute, .step = 0})}}},
      .last_records = {of_npu({.kind = RecordKind::release})}};
};

TEST_F(AuditTest, AGoodTrialHasNoFinding) { EXPECT_EQ(findings(), ""); }

TEST_F(AuditTest, AGroupThatSilentlyRunsOnTheCpu) {
  trial.creation.records.pop_back();
  trial.assignment[0].device = cpu_provider;
  EXPECT_EQ(findings(), "offloaded: dropped group");
}

TEST_F(AuditTest, AClaimedNodeInNoGroup) {
  trial.creation.records[0].nodes.emplace_back("y");
  EXPECT_EQ(findings(), "offloaded: left behind");
  scenario.heuristic = "cost";
  EXPECT_EQ(findings(), "");
}

TEST_F(AuditTest, AReportThatDiffersFromWhatWasCompiled) {
  trial.assignment[1].device = provider_name(0);
  EXPECT_EQ(findings(), "valid-plan: wrong report");
}

TEST_F(AuditTest, AGroupCompiledTwice) {
  trial.creation.records.push_back(trial.creation.records.back());
  EXPECT_THAT(findings(), testing::StartsWith("bounded-work: compiled twice"));
}

TEST_F(AuditTest, ACpuThatIsOffButUsed) {
  scenario.options.host_cpu = false;
  EXPECT_EQ(findings(), "cpu-mode: host used");
}

TEST_F(AuditTest, AFaultThatDoesNotFailTheRun) {
  trial.runs[0].records[0].fault = FaultKind::error;
  EXPECT_EQ(findings(), "expected-status: fault not reported");
}

TEST_F(AuditTest, AFailureWithoutCause) {
  trial.runs[0].error = "Missing Input: a";
  EXPECT_EQ(findings(), "expected-status: run: Missing Input");
}

TEST_F(AuditTest, AFailureThatNeedsOnlyTheOptimiser) {
  scenario.optimize = true;
  trial.runs[0].error = optimised.runs[0].error = "Missing Input: a";
  EXPECT_EQ(findings(), "expected-status: optimiser: Missing Input");
  alone = optimised;
  EXPECT_EQ(findings(), "");
}

TEST_F(AuditTest, AShapeOutsideTheBoundsOnTheDevice) {
  scenario.options.bounds = "x[1..2]";
  EXPECT_EQ(findings(), "bounds: reached a device");
}

TEST_F(AuditTest, AShapeInsideTheBoundsRefused) {
  trial.runs[0] = {"outside", {of_npu({.kind = RecordKind::failure, .status = Status::out_of_bounds})}};
  EXPECT_EQ(findings(), "bounds: refused inside");
}

TEST_F(AuditTest, Leaks) {
  trial.last_records[0].cause = "1 buffer";
  EXPECT_EQ(findings(), "no-leak: left over");
  trial.last_records.clear();
  EXPECT_EQ(findings(), "no-leak: provider");
}

}  // namespace
}  // namespace fakenpu
