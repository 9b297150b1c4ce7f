#include <glob.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "fuzz/known_faults/blame.h"
#include "fuzz/properties/check.h"
#include "fuzz/targets/ort/known_faults.h"
#include "fuzz/targets/ort/ort_target.h"
#include "scenarios/format/file.h"
#include "sim/onnx/read/all_operators.h"

namespace fakenpu {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view chain = "(float[N] x) => (float[N] y) { a = Neg(x)  b = Abs(a)  y = Neg(b) }";

Scenario scenario_of(std::string_view graph, std::string_view rest) {
  const std::string text = "fakenpu: 1\ntarget: ort\nmodel: '<ir_version: 10, opset_import: [\"\" : 21]> g " +
                           std::string(graph) + "'\n" + std::string(rest);
  auto scenario = parse_scenario(text);
  if (!scenario) throw std::runtime_error(scenario.error().message);
  return *scenario;
}

std::vector<std::string> files_matching(const std::string& pattern) {
  glob_t found{};
  ::glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

// One line a finding, or the reason to skip.
std::string outcome(const Verdict& verdict) {
  std::string text = verdict.skipped ? "skipped: " + *verdict.skipped : "";
  if (verdict.bad_input) text += "bad input: " + verdict.bad_input->message;
  for (const Finding& finding : verdict.findings) text += finding.property + ": " + finding.message + "\n";
  return text;
}

// The parameter is the library: the one of the build, or that of Python's package.
class OrtTargetTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "default") return;
    const char* prefix = std::getenv("FAKENPU_PYTHON_PREFIX");
    if (prefix == nullptr) GTEST_SKIP() << "FAKENPU_PYTHON_PREFIX is not set";
    options.library =
        files_matching(prefix + std::string("/lib/*/site-packages/onnxruntime/capi/libonnxruntime.so.*")).at(0);
  }

  std::unique_ptr<Target> target() const {
    auto made = make_ort_target(options);
    if (!made) throw std::runtime_error(made.error().message);
    (*made)->users_tolerance = options.tolerance;
    return std::move(*made);
  }
  std::string judge(std::string_view graph, std::string_view rest) const {
    return outcome(check(scenario_of(graph, rest), *target(), *operators));
  }

  TargetOptions options;
  std::unique_ptr<Operators> operators = make_all_operators();
};

INSTANTIATE_TEST_SUITE_P(Libraries, OrtTargetTest, testing::Values("default", "python"),
                         [](const auto& library) { return library.param; });

TEST_P(OrtTargetTest, EveryScenarioFileHoldsOrShowsAKnownFault) {
  const auto ort = target();
  int passed = 0;
  for (const std::string& path : files_matching("scenarios/*/*.yaml")) {
    const auto scenario = load_scenario(path);
    ASSERT_TRUE(scenario) << path;
    const Verdict verdict = check(*scenario, *ort, *operators, {.outputs_only = true});
    passed += verdict.passed();
    EXPECT_TRUE(verdict.findings.empty() || !verdict.findings[0].known_fault.empty()) << path << outcome(verdict);
  }
  EXPECT_GE(passed, 15);
}

TEST_P(OrtTargetTest, EachListedFaultReproducesAndNoOtherDoes) {
  const auto ort = target();
  const std::vector<KnownFault> listed = known_faults(ort->name());
  for (const std::string& path : files_matching("fuzz/targets/ort/known_faults/*.yaml")) {
    const auto is_it = [&](const KnownFault& fault) { return path.ends_with("/" + fault.id + ".yaml"); };
    const auto fault = std::ranges::find_if(listed, is_it);
    // A crash would end this process. test_known_faults.py replays such files in workers.
    if (fault != listed.end() && fault->signs.front().property == "no-crash") continue;
    const Verdict verdict = check(load_scenario(path).value(), *ort, *operators);
    if (fault == listed.end()) {
      EXPECT_EQ(outcome(verdict), "") << path;
    } else {
      EXPECT_THAT(verdict.findings, Contains(Field(&Finding::known_fault, fault->id))) << outcome(verdict);
    }
  }
}

TEST_P(OrtTargetTest, ReportsStepsInRunOrderWithTheCheapestDeviceFirstInLine) {
  const Scenario scenario =
      scenario_of("(float[N] x) => (float[N] y) { a = Neg(x) b = Relu(a) c = Relu(b) y = Abs(c) }",
                  "devices: [{name: slow, ops: [Neg, Abs], cost: {compute: 0.5}},"
                  "          {name: fast, ops: [Abs], device_memory: true}]");
  const Observation observation = target()->observe(scenario);
  EXPECT_THAT(observation.findings, IsEmpty());
  EXPECT_THAT(observation.steps,
              ElementsAre(PlacedStep{"slow", {"a"}}, PlacedStep{"cpu", {"b", "c"}}, PlacedStep{"fast", {"y"}}));
}

TEST_P(OrtTargetTest, StatusesFollowOnnxRuntime) {
  const auto with_fault = [&](const std::string& fault, const std::string& expect) {
    return judge(chain, "devices: [{name: npu, ops: [Neg], faults: [" + fault + "]}]\n" + expect);
  };
  const auto run_is = [](const std::string& status) {
    return "runs: [{inputs: {x: {shape: [9], seed: 1}}, expect: {status: " + status + "}}]";
  };
  EXPECT_EQ(with_fault("{at: query, kind: bad_reply}", "expect: {placement: {a: cpu}}"), "");
  EXPECT_EQ(with_fault("{at: compile, kind: error}", "expect: {status: compile_failed}"), "");
  EXPECT_EQ(with_fault("{at: compile, kind: bad_reply}", "expect: {status: bad_driver_reply}"), "");
  EXPECT_EQ(with_fault("{at: execute, kind: dead, call: 2}", run_is("device_failed")), "");
  EXPECT_EQ(with_fault("{at: execute, kind: timeout}", run_is("timeout")), "");
  EXPECT_EQ(with_fault("{at: execute, kind: never_enough}", run_is("bad_driver_reply")), "");
  EXPECT_EQ(with_fault("{at: execute, kind: never_enough, call: 1}", run_is("ok")), "");
  EXPECT_THAT(with_fault("{at: execute, kind: corrupt}", run_is("ok")), HasSubstr("same-results"));
  EXPECT_EQ(judge(chain, "devices: [{name: npu, ops: [Neg], max_dim: 8}]\n" + run_is("out_of_bounds")), "");
  EXPECT_EQ(judge(chain,
                  "devices: [{name: npu, ops: [Neg], shapes: bounded}]\noptions: {bounds: 'x[1..8]'}\n"
                  "expect: {steps: {npu: 2}}\n" +
                      run_is("out_of_bounds, message: [axis 0 is 9, 1..8]")),
            "");
}

TEST_P(OrtTargetTest, AMessageDoesNotRepeatItsStatus) {
  const Scenario scenario =
      scenario_of(chain, "devices: [{name: npu, ops: [Neg], faults: [{at: compile, kind: error}]}]");
  const Error error = target()->observe(scenario).prepare_error.value();
  EXPECT_EQ(error.status, Status::compile_failed);
  EXPECT_THAT(error.message, testing::Not(HasSubstr("compile_failed")));
}

TEST_P(OrtTargetTest, CpuSwitches) {
  const std::string devices =
      "devices: [{name: npu, ops: [Neg]}, {name: ref, kind: cpu, ops: '*', cost: {compute: 3}}]\n";
  EXPECT_EQ(judge(chain, devices + "expect: {placement: {b: cpu}}"), "");
  EXPECT_EQ(judge(chain, devices + "options: {host_cpu: false}\nexpect: {placement: {a: npu, b: ref}}"), "");
  EXPECT_EQ(judge(chain, devices + "options: {host_cpu: false, cpu_devices: disabled}\nexpect: {status: unsupported}"),
            "");
}

TEST_P(OrtTargetTest, ControlFlowInEachMode) {
  const std::string loop = R"((float[2] x, int64 n) => (float[2] y) <bool go = {1}> {
      y = Loop(n, go, x) <body = step (int64 i, bool more, float[2] s) => (bool again, float[2] t) {
        again = Not(more)  t = Add(s, s) }> })";
  const auto in_mode = [&](const std::string& mode, const std::string& placement) {
    return judge(loop, "devices: [{name: npu, ops: [Add, Not], control_flow: " + mode + "}]\nexpect: {placement: " +
                           placement + "}\nruns: [{inputs: {x: {shape: [2], seed: 1}, n: {shape: [], values: [3]}}}]");
  };
  EXPECT_EQ(in_mode("bodies", "{y: cpu, t: npu}"), "");
  EXPECT_EQ(in_mode("whole", "{y: npu}"), "");
  EXPECT_EQ(in_mode("none", "{y: cpu, t: cpu}"), "");
}

TEST_P(OrtTargetTest, ASavedLoopKeepsTheConstantThatItsBodyReturns) {
  const std::string graph = R"((float[1] x, bool go) => (float[1] y) <int64 n = {2}> { t = Relu(x)
      y = Loop(n, go, x) <body = step (int64 i, bool more, float[1] s) => (bool again, float[1] u) <bool again = {1}> {
        u = Add(s, t) }> })";
  EXPECT_EQ(judge(graph,
                  "devices: [{name: npu, ops: '*', control_flow: whole}]\noptions: {reload: embedded}\n"
                  "runs: [{inputs: {x: {shape: [1], values: [1]}, go: {shape: [], values: [1]}}}]"),
            "");
}

TEST_P(OrtTargetTest, ABodyKnowsOnlyTheBoundsOfWhatItReads) {
  const std::string graph = R"((bool c, float[N] x, float[N] other) => (float[?] y) { y = If(c) <
      then_branch = yes () => (float[?] a) { a = Neg(x) }, else_branch = no () => (float[?] b) { b = Abs(x) }> })";
  const auto bounded = [&](const std::string& bounds, const std::string& status) {
    return judge(graph, "devices: [{name: npu, ops: [Neg]}]\noptions: {bounds: '" + bounds +
                            "'}\nruns: [{expect: {status: " + status +
                            "}, inputs: {c: {shape: [], values: [1]}, "
                            "x: {shape: [3], seed: 1}, other: {shape: [3], seed: 1}}}]");
  };
  EXPECT_EQ(bounded("x[1..2]", "out_of_bounds"), "");
  EXPECT_EQ(bounded("other[1..2]", "ok"), "");
}

TEST_P(OrtTargetTest, QuantisedGroupsThatShareADequantiserAreTakenOrRefusedWhole) {
  const std::string graph = R"((uint8[2] x) => (uint8[2] p, uint8[2] q) <float s = {0.5}, uint8 z = {9}> {
      d = DequantizeLinear(x, s, z)  a = Abs(d)  p = QuantizeLinear(a, s, z)  n = Neg(d)  q = QuantizeLinear(n, s, z) })";
  EXPECT_EQ(judge(graph,
                  "devices: [{name: npu, ops: '*', except: [Neg]}]\n"
                  "expect: {placement: {a: npu, p: npu, n: cpu, q: cpu}}"),
            "");
}

TEST_P(OrtTargetTest, AProfileOfAnyLengthReachesThePlugin) {
  for (const std::size_t length : {3900, 4050, 4070, 4100, 8170, 20000}) {
    const std::string device = "{name: npu, ops: [Neg], description: " + std::string(length, 'a') + "}";
    EXPECT_EQ(judge(chain, "devices: [" + device + "]\nexpect: {placement: {a: npu}}"), "") << length;
  }
}

TEST_P(OrtTargetTest, SkipsWhatItCannotExpress) {
  EXPECT_THAT(judge(chain, "devices: []\nruns: [{inputs: {x: {shape: [2], seed: 1}}, output_capacity: {y: 4}}]"),
              HasSubstr("has no output buffers"));
  EXPECT_THAT(judge(chain,
                    "devices: [{name: npu, ops: '*', faults: [{at: execute, kind: error}]}]\n"
                    "runs: [{inputs: {x: {shape: [2], seed: 1}}, expect: {outputs: {y: {shape: [2]}}}}]"),
              HasSubstr("has no fallback"));
}

TEST_P(OrtTargetTest, JudgesAUsersProvider) {
  options.provider_library = FAULTY_PROVIDER;
  EXPECT_THAT(judge(chain, "devices: []"), HasSubstr("valid-plan: the runtime dropped a device's claims"));
  options.provider_options = {{"fault", "none"}};
  EXPECT_EQ(judge(chain, "devices: []"), "");
  EXPECT_THAT(target()->observe(scenario_of(chain, "devices: []")).steps, Contains(PlacedStep{"Faulty", {"a"}}));
  options.provider_options = {{"fault", "chatty"}};
  EXPECT_EQ(judge(chain, "devices: []"), "");
  options.provider_options = {{"fault", "inexact"}};
  EXPECT_THAT(judge(chain, "devices: []"), HasSubstr("same-results"));
  options.tolerance = Tolerance{.relative = 0.2};
  EXPECT_EQ(judge(chain, "devices: []"), "");
  options.provider_options = {{"fault", "misspelt"}};
  EXPECT_THAT(make_ort_target(options).error().message, HasSubstr("no such fault"));
}

// ONNX Runtime, with a fault planted in the log of its fakes.
class EditedLog final : public Target {
 public:
  EditedLog(std::unique_ptr<Target> real, void (*edit)(LogEntry&)) : real_(std::move(real)), edit_(edit) {}

  std::string name() const override { return real_->name(); }
  const Traits& traits() const override { return real_->traits(); }
  Observation observe(const Scenario& scenario) override {
    Observation seen = real_->observe(scenario);
    std::ranges::for_each(seen.log.value().entries, edit_);
    return seen;
  }

 private:
  std::unique_ptr<Target> real_;
  void (*edit_)(LogEntry&);
};

TEST_P(OrtTargetTest, ALayoutThatIsIgnoredAndAReloadThatLoadsNothingAreFindings) {
  const auto rules = [&](const std::string& file, void (*edit)(LogEntry&)) {
    EditedLog edited(target(), edit);
    std::vector<std::string> broken;
    for (const Finding& finding : check(load_scenario("scenarios/" + file).value(), edited, *operators).findings)
      broken.push_back(finding.rule);
    return broken;
  };
  const auto asked_once = [](LogEntry& entry) { entry.after_layout = false; };
  const auto compiled = [](LogEntry& entry) {
    if (entry.kind == EntryKind::load) entry.kind = EntryKind::compile;
  };
  const auto lost = [](LogEntry& entry) {
    if (entry.kind == EntryKind::load) entry.step = 99;
  };
  EXPECT_THAT(rules("channels_last/convolutions_are_converted.yaml", asked_once), Contains("no second query"));
  EXPECT_THAT(rules("compiled_models/embedded.yaml", asked_once), IsEmpty());
  EXPECT_THAT(rules("compiled_models/embedded.yaml", compiled), Contains(testing::StartsWith("compiled ")));
  EXPECT_THAT(rules("compiled_models/embedded.yaml", lost), Contains("lost on reload"));
}

TEST_P(OrtTargetTest, FindsAProviderThatOffersOnlyAVirtualDevice) {
  options.provider_library = FAULTY_PROVIDER;
  options.provider_options = {{"fault", "inexact"}};
  ::setenv("FAULTY_PROVIDER_VIRTUAL", "1", 1);
  EXPECT_THAT(judge(chain, "devices: []"), HasSubstr("same-results"));
  ::unsetenv("FAULTY_PROVIDER_VIRTUAL");
}

TEST(OrtKnownFaults, AreListedOnlyForTheirVersions) {
  const auto conflict = Contains(Field(&KnownFault::id, "fused-name-conflict"));
  EXPECT_THAT(known_faults("ort 1.24.2"), conflict);
  EXPECT_THAT(known_faults("ort 1.26.0"), testing::Not(conflict));
  EXPECT_THAT(known_faults("ort 1.9.0"), IsEmpty());
  EXPECT_THAT(known_faults("native"), IsEmpty());
}

TEST(OrtKnownFaults, OfTheOptimiserNeedTheirOwnTrigger) {
  const FaultList list{known_faults("ort 1.24.2")};
  const Finding wrong{"same-results", "run 1: output \"y\": element 0 is 1, expected 2"};
  for (const std::string id : {"inlined-initializer-lost", "pad-axes-transposed", "zero-padding-fused"}) {
    Scenario scenario = load_scenario("fuzz/targets/ort/known_faults/" + id + ".yaml").value();
    EXPECT_TRUE(has_suspect(wrong, scenario, list)) << id;
    scenario.optimize = false;
    EXPECT_FALSE(has_suspect(wrong, scenario, list)) << id;
  }
  const std::string small_branches = R"(() => (float[1] y) <bool c = {1}> { y = If(c) <
      then_branch = yes () => (float[1] a) <float[1] a = {1}> {},
      else_branch = no () => (float[1] b) <float[1] b = {2}> {}> })";
  const std::string_view plain_pad =
      "(float[1] x) => (float[3] y) <int64[2] p = {1, 1}> { t = Transpose(x) y = Pad(t, p) }";
  const std::string_view add = "(float[N] x) => (float[N] y) <float[1] c = {1}> { y = Add(x, c) }";
  const std::string_view matrices = "(float[2,2] x) => (float[2,2] y) { t = Transpose(x) y = MatMul(t, x) }";
  for (const std::string_view graph : {std::string_view(small_branches), plain_pad, add, matrices}) {
    EXPECT_FALSE(has_suspect(wrong, scenario_of(graph, "devices: []\noptions: {optimize: true}"), list)) << graph;
  }
}

}  // namespace
}  // namespace fakenpu
