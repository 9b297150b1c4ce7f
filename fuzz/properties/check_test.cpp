#include "fuzz/properties/check.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fuzz/targets/native.h"
#include "scenarios/format/file.h"
#include "sim/partition/heuristics/builtin.h"

// Each property is made to fail here, mostly by falsifying one detail of what a correct runtime did.
namespace fakenpu {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

const BuiltinOperators operators;

// Three steps: "a" on the NPU, "u" on the host, "y" on the NPU.
Scenario three_steps(const std::string& device_keys = "", const std::string& rest = "") {
  const auto scenario =
      parse_scenario(R"(fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] y) { a = Relu(x) u = Neg(a) y = Abs(u) }
devices:
  - {name: npu, ops: [Relu, Abs])" +
                     device_keys + "}\n" + rest +
                     (rest.contains("runs:") ? "" : "\nruns: [{inputs: {x: {shape: [2], values: [1, -2]}}}]"));
  if (!scenario) throw std::runtime_error(scenario.error().message);
  return *scenario;
}

using Tamper = std::function<void(Observation&, Log&, Planning&)>;

class TamperedTarget : public Target {
 public:
  TamperedTarget(Tamper tamper, std::optional<Scenario> instead)
      : tamper_(std::move(tamper)), instead_(std::move(instead)) {}

  std::string name() const override { return "tampered"; }
  const Traits& traits() const override { return native_traits(); }
  Observation observe(const Scenario& scenario) override {
    Observation observation = make_native_target(operators)->observe(instead_.value_or(scenario));
    Planning planning = *observation.internals->planning;
    tamper_(observation, *observation.log, planning);
    observation.internals->planning = std::make_shared<const Planning>(std::move(planning));
    return observation;
  }

 private:
  Tamper tamper_;
  std::optional<Scenario> instead_;
};

std::vector<std::string> rules_of(const Verdict& verdict) {
  std::vector<std::string> rules;
  for (const Finding& finding : verdict.findings) rules.push_back(finding.property + "/" + finding.rule);
  return rules;
}

std::vector<std::string> broken_by(Tamper tamper, const Scenario& scenario = three_steps()) {
  TamperedTarget target(std::move(tamper), std::nullopt);
  return rules_of(check(scenario, target, operators, {.deterministic = false}));
}

// A runtime that was asked for one scenario and behaved as is right for another.
std::vector<std::string> broken_by_running(const Scenario& instead, const Scenario& asked) {
  TamperedTarget target([](auto&...) {}, instead);
  return rules_of(check(asked, target, operators, {.deterministic = false}));
}

std::vector<std::string> broken_by_heuristic(Heuristic heuristic) {
  Scenario scenario = three_steps();
  scenario.heuristic = "mine";
  return rules_of(check(scenario, *make_native_target(operators, {{"mine", std::move(heuristic)}}), operators));
}

Verdict replayed(const Scenario& scenario) {
  return check(scenario, *make_native_target(operators), operators, {.from_file = true});
}

const std::string failing = ", faults: [{at: execute, kind: error}]";

TEST(Properties, HoldOfACorrectRuntime) {
  EXPECT_THAT(broken_by([](auto&...) {}), IsEmpty());
  EXPECT_TRUE(replayed(three_steps(failing)).passed());
}

TEST(Properties, ValidPlanFails) {
  const auto by = [](auto edit) { return broken_by([&](auto&, auto&, Planning& planning) { edit(planning.plan); }); };
  EXPECT_THAT(by([](Plan& plan) { std::swap(plan.stages[main_graph][0], plan.stages[main_graph][1]); }),
              Contains("valid-plan/order"));
  EXPECT_THAT(by([](Plan& plan) { plan.stages[main_graph].pop_back(); }), Contains("valid-plan/unplaced node"));
  EXPECT_THAT(by([](Plan& plan) { plan.steps[StepId(1)].device = DeviceId(0); }),
              Contains("valid-plan/unclaimed node"));
  EXPECT_THAT(by([](Plan& plan) { plan.steps[StepId(1)].inputs.clear(); }), Contains("valid-plan/inputs"));
  EXPECT_THAT(by([](Plan& plan) { plan.steps[StepId(1)].outputs.emplace_back(0); }), Contains("valid-plan/outputs"));
  EXPECT_THAT(broken_by_heuristic([](const Problem&) { return Grouping(std::vector<Group>{{0, {0, 2}}}); }),
              ElementsAre("valid-plan/cycle"));
}

TEST(Properties, ValidPlanFailsIfOurRuntimeReportsNoSteps) {
  EXPECT_THAT(broken_by([](Observation& seen, auto&, auto&) { seen.steps.clear(); }),
              ElementsAre("valid-plan/wrong report"));
}

TEST(Properties, AGeneratedModelMustGiveTheShapesThatItDeclares) {
  Scenario scenario = three_steps();
  const auto rules = [&] {
    return rules_of(check(scenario, *make_native_target(operators), operators, {.generated_model = true}));
  };
  EXPECT_THAT(rules(), IsEmpty());
  scenario.model.values[scenario.model.main().outputs[0]].dims = {{{.size = 3}}};
  EXPECT_THAT(rules(), ElementsAre("valid-case/declared shape"));
}

TEST(Properties, AnErrorMustNameItsCause) {
  const auto vague = [](Observation& seen, auto&, Planning& planning) {
    (planning.error ? planning.error : seen.runs[0].error)->message = "it failed";
  };
  for (const char* options : {"options: {host_cpu: false}", "options: {bounds: 'x[3..4]'}"})
    EXPECT_THAT(broken_by(vague, three_steps("", options)), ElementsAre("expected-status/cause not named"));
}

TEST(Properties, SameResultsFails) {
  EXPECT_THAT(rules_of(replayed(three_steps(", faults: [{at: execute, kind: corrupt}]"))),
              ElementsAre("same-results/values"));
  EXPECT_THAT(broken_by([](Observation& seen, auto&, auto&) {
                seen.runs[0].outputs[0] = seen.runs[0].outputs[0].reshaped({1, 2});
              }),
              ElementsAre("same-results/shape"));
}

TEST(Properties, SameResultsFailsOnAWrongFoldedModel) {
  const auto misfold = [](auto&, auto&, Planning& planning) {
    planning.program.model.nodes[NodeId(2)].op = "Identity";
  };
  TamperedTarget target(misfold, std::nullopt);
  EXPECT_THAT(rules_of(check(three_steps(), target, operators)), ElementsAre("same-results/folded model"));
}

TEST(Properties, ExpectedStatusFails) {
  EXPECT_THAT(broken_by([](Observation& seen, auto&, auto&) { seen.runs[0].error = {Status::timeout, "late"}; }),
              ElementsAre("expected-status/run: timeout"));
  EXPECT_THAT(broken_by_running(three_steps(failing, "options: {fallback: false}"), three_steps(failing)),
              ElementsAre("expected-status/run: device_failed"));
  EXPECT_THAT(broken_by_running(three_steps(), three_steps("", "options: {bounds: 'x[3]'}")),
              Contains("expected-status/missed out_of_bounds"));
  EXPECT_THAT(broken_by([](auto&, Log& log, auto&) { log.entries.back().fault = FaultKind::bad_reply; }),
              ElementsAre("expected-status/device failure ignored"));
}

TEST(Properties, NoNeedlessFallbackFails) {
  const auto hide_faults = [](auto&, Log& log, auto&) {
    for (LogEntry& call : log.entries) call.fault.reset();
  };
  EXPECT_THAT(broken_by(hide_faults, three_steps(failing)), ElementsAre("no-needless-fallback/no cause"));
  EXPECT_THAT(broken_by_running(three_steps(failing), three_steps(failing, "options: {fallback: false}")),
              ElementsAre("no-needless-fallback/not allowed"));
  EXPECT_THAT(broken_by([](Observation& seen, auto&, auto&) { ++seen.runs[0].fallbacks; }),
              ElementsAre("no-needless-fallback/count"));
}

TEST(Properties, OffloadedFailsOnlyWhereItIsPromised) {
  EXPECT_THAT(broken_by_heuristic([](const Problem&) { return Grouping({}, true); }),
              ElementsAre("offloaded/not the best device"));
  EXPECT_THAT(broken_by_heuristic([](const Problem&) { return Grouping(); }), IsEmpty());
}

TEST(Properties, CpuModeFails) {
  EXPECT_THAT(broken_by_running(three_steps(), three_steps("", "options: {host_cpu: false}")),
              Contains("cpu-mode/host"));
  EXPECT_THAT(
      broken_by_running(three_steps(", kind: cpu"), three_steps(", kind: cpu", "options: {cpu_devices: disabled}")),
      Contains("cpu-mode/device"));
}

TEST(Properties, BoundsFails) {
  EXPECT_THAT(broken_by_running(three_steps(), three_steps("", "options: {bounds: 'x[3]'}")),
              Contains("bounds/reached a device"));
  const auto narrow = [](auto&, auto&, Planning& planning) {
    planning.program.facts[planning.program.model.main().outputs[0]].dims = Dims{{0, 1}};
  };
  EXPECT_THAT(broken_by(narrow), ElementsAre("bounds/inferred shape"));
}

TEST(Properties, ThePlannersIdeaOfAConstantIsNotTakenOnTrust) {
  const auto bake_input = [](auto&, auto&, Planning& planning) {
    Step& first = planning.plan.steps[StepId(0)];
    planning.program.facts[first.inputs[0]] = Facts::of_constant(Tensor::of_numbers(DType::float32, {2}, {0, 0}));
    std::swap(first.inputs, first.constants);
  };
  EXPECT_THAT(broken_by(bake_input), ElementsAre("valid-plan/inputs", "bounds/inferred constant"));
}

// One device that takes all, on a model with the input "x".
Scenario with_graph(const std::string& graph, const std::string& options = "{}") {
  return parse_scenario("fakenpu: 1\nmodel: |\n  <ir_version: 10, opset_import: [\"\" : 21]>\n  " + graph +
                        "\ndevices: [{name: npu, ops: '*'}]\noptions: " + options)
      .value();
}

Facts& facts_of(Planning& planning, std::string_view name) {
  const auto& values = planning.program.model.values;
  return planning.program.facts[ValueId(std::ranges::find(values, name, &Value::name) - values.begin())];
}

TEST(Properties, BoundsFailsOnARangeThatIsTooWide) {
  const Scenario joined =
      with_graph("g (float[N] x) => (float[?] y) { y = Concat<axis = 0>(x, x) }", "{bounds: N=1..3}");
  for (const Dim& wide : {Dim{2, 7}, Dim{1, 6}, Dim{2, Dim::unbounded}}) {
    const Tamper widen = [&](auto&, auto&, Planning& planning) { facts_of(planning, "y").dims = Dims{wide}; };
    EXPECT_THAT(broken_by(widen, joined), ElementsAre("bounds/loose range"));
    TamperedTarget target(widen, std::nullopt);
    EXPECT_TRUE(check(joined, target, operators, {.deterministic = false, .from_file = true}).passed());
  }
  EXPECT_THAT(broken_by([](auto&...) {}, joined), IsEmpty());
}

TEST(Properties, BoundsFailsOnSizesThatAreLostOrConfused) {
  const Scenario sizes = with_graph("g (float[N] x) => (int64[1] y) { s = Shape(x) y = Add(s, s) }");
  EXPECT_THAT(broken_by([](auto&, auto&, Planning& planning) { facts_of(planning, "y").elements.reset(); }, sizes),
              ElementsAre("bounds/lost elements"));
  const Scenario scaled = with_graph(
      "g (float[N] x) => (float[1] y) <float half = {0.5}> { s = Shape(x) f = Cast<to = 1>(s) y = Mul(f, half) }");
  EXPECT_THAT(broken_by([](auto&, auto&, Planning& planning) { facts_of(planning, "y").elements.reset(); }, scaled),
              ElementsAre("bounds/lost elements"));
  const auto halve = [](auto&, auto&, Planning& planning) {
    facts_of(planning, "y").elements.value()[0].product.value().factor = 1;
  };
  EXPECT_THAT(broken_by(halve, sizes), ElementsAre("bounds/inferred symbol"));
}

TEST(Properties, BoundsFailsOnControlFlowThatLosesItsShapes) {
  const auto forget = [](auto&, auto&, Planning& planning) { facts_of(planning, "y").dims.value()[0] = Dim(); };
  EXPECT_THAT(broken_by(forget, with_graph("g (bool c, float[2] x) => (float[2] y) { y = If(c) <then_branch = t () => "
                                           "(float[2] a) { a = Neg(x) }, else_branch = e () => (float[2] b) "
                                           "{ b = Abs(x) }> }")),
              ElementsAre("bounds/loose branches"));
  EXPECT_THAT(
      broken_by(forget, with_graph("g (float[2] x) => (float[3,2] y) <int64 n = {3}> { y = Loop(n, \"\") <body = "
                                   "b (int64 i, bool c) => (bool d, float[2] a) { d = Identity(c) a = Neg(x) }> }")),
      ElementsAre("bounds/loose stack"));
}

TEST(Properties, OffloadedFailsOnTooLittleOrTooMuchFolding) {
  const std::string graph = "g (float[2] x) => (float[2] y) <float[2] c = {1, 2}> { n = Neg(c) y = Add(x, n) }";
  const Scenario folded = with_graph(graph);
  const Scenario unfolded = with_graph(graph, "{fold: false}");
  EXPECT_THAT(broken_by_running(unfolded, folded), ElementsAre("offloaded/not folded"));
  EXPECT_THAT(broken_by_running(folded, unfolded), ElementsAre("offloaded/wrongly folded"));
}

TEST(Properties, OffloadedFailsOnAWorsePlanThanABuiltInHeuristicPromises) {
  Scenario promised = with_graph("g (float[2] x) => (float[2] y, float[2] z) { a = Relu(x) y = Neg(a) z = Neg(x) }");
  promised.devices[0].except = {"Neg"};
  Scenario greedy = promised;
  greedy.heuristic = "greedy";
  EXPECT_THAT(broken_by_running(greedy, promised), ElementsAre("offloaded/needless steps"));

  const Scenario dear = three_steps(", cost: {launch: 1000}");
  promised = dear;
  promised.heuristic = "cost";
  EXPECT_THAT(broken_by_running(dear, promised), ElementsAre("offloaded/needless cost"));
}

TEST(Properties, BoundedWorkFailsOnARetryThatTheBoundsCouldHaveSaved) {
  const std::string run = "runs: [{inputs: {x: {shape: [9], seed: 1}}}]";
  const auto bound = [](auto&, auto&, Planning& planning) { facts_of(planning, "a").dims = Dims{{0, 9}}; };
  EXPECT_THAT(broken_by(bound, three_steps("", run)), Contains("bounded-work/needless retry"));
  const auto hide_retries = [](Observation& seen, auto&, auto&) {
    std::erase_if(seen.runs[0].trace, [](const Event& event) { return event.kind == EventKind::retry; });
  };
  EXPECT_THAT(broken_by(hide_retries, three_steps("", run)), ElementsAre("driver-contract/trace"));
}

TEST(Properties, SameResultsFailsOnAMalformedFoldedModel) {
  const auto write_twice = [](auto&, auto&, Planning& planning) {
    Model& model = planning.program.model;
    model.main().nodes.push_back(model.main().nodes.back());
  };
  TamperedTarget target(write_twice, std::nullopt);
  EXPECT_THAT(rules_of(check(three_steps(), target, operators)), Contains("same-results/folded model"));
}

TEST(Properties, DriverContractFails) {
  EXPECT_THAT(
      broken_by([](auto&, Log& log, auto&) {
        log.entries.push_back({.kind = EntryKind::breach, .device = DeviceId(0), .cause = "work after death: a call"});
      }),
      ElementsAre("driver-contract/work after death"));
  EXPECT_THAT(broken_by([](Observation& seen, auto&, auto&) { seen.runs[0].trace.pop_back(); }),
              ElementsAre("driver-contract/trace"));
}

TEST(Properties, BoundedWorkFails) {
  const auto repeat = [](EntryKind kind, DriverStatus status, int times) {
    return [=](auto&, Log& log, auto&) {
      LogEntry call = *std::ranges::find(log.entries, kind, &LogEntry::kind);
      call.reply = status;
      log.entries.insert(log.entries.end(), times, call);
      log.ends[1] += times;
    };
  };
  EXPECT_THAT(broken_by(repeat(EntryKind::compile, DriverStatus::ok, 1)), Contains("bounded-work/compiled twice"));
  EXPECT_THAT(broken_by(repeat(EntryKind::execute, DriverStatus::ok, 1)), Contains("bounded-work/executed again"));
  EXPECT_THAT(broken_by(repeat(EntryKind::execute, DriverStatus::too_small, 99)), Contains("bounded-work/retries"));
}

TEST(Properties, DeterministicFails) {
  const auto offload_if = [](bool offloads) { return offloads ? Grouping(std::vector<Group>{{0, {0}}}) : Grouping(); };
  EXPECT_THAT(broken_by_heuristic([&, calls = 0](const Problem&) mutable { return offload_if(calls++ == 0); }),
              ElementsAre("deterministic/second prepare"));
  EXPECT_THAT(broken_by_heuristic([&](const Problem& problem) { return offload_if(problem.nodes[0].name == "a"); }),
              ElementsAre("deterministic/renaming"));
}

TEST(Properties, AHeuristicThatFailsLaterIsNotCalledNonDeterministic) {
  EXPECT_THAT(broken_by_heuristic([calls = 0](const Problem&) mutable {
                return calls++ == 0 ? Grouping() : throw std::logic_error("gone");
              }),
              ElementsAre("no-crash/exception"));
}

TEST(Properties, NoLeakFails) {
  const auto leak = [](auto&, Log& log, auto&) { log.entries.push_back({.kind = EntryKind::release, .cause = "1"}); };
  EXPECT_THAT(broken_by(leak), ElementsAre("no-leak/left over"));
  EXPECT_THAT(broken_by([](auto&, Log& log, auto&) { ++log.entries.back().buffers_alive; }),
              ElementsAre("no-leak/temporary"));
}

TEST(Properties, NoCrashFailsOnAnException) {
  EXPECT_THAT(broken_by_heuristic([](const Problem&) -> Grouping { throw std::logic_error("oops"); }),
              ElementsAre("no-crash/exception"));
}

TEST(Expectations, EachKindCanBeMissed) {
  const std::string expectations = R"(
expect: {placement: {u: npu}, steps: {npu: 1}, folded: [a]}
runs:
  - inputs: {x: {shape: [2], values: [1, -2]}}
    expect: {fallbacks: 1, outputs: {y: {shape: [2], values: [1.0001, 0]}}}
  - inputs: {x: {shape: [1, 1], values: [1]}}
    expect: {fallbacks: 0}
  - inputs: {x: {shape: [1, 1], values: [1]}}
    expect: {status: invalid_input, message: [rank, colour]}
  - inputs: {x: {shape: [2], values: [1, -2]}}
    expect: {outputs: {y: {shape: [2], values: [1.000005, 0]}}}
)";
  EXPECT_THAT(rules_of(replayed(three_steps("", expectations))),
              ElementsAre("expect/placement.u:cpu", "expect/steps.npu:more", "expect/folded.a",
                          "expect/runs.fallbacks:0", "expect/runs.outputs.y:values", "expect/runs.status:invalid_input",
                          "expect/runs.message:invalid_input"));
}

TEST(Expectations, AnExceededLimitIsBadInputUnlessItIsExpected) {
  Scenario scenario = three_steps("", "options: {max_tensor_bytes: 4}");
  EXPECT_EQ(replayed(scenario).bad_input.value().status, Status::limit_exceeded);
  scenario.runs[0].expect.status = Status::limit_exceeded;
  EXPECT_TRUE(replayed(scenario).passed());
}

TEST(Expectations, AFileMustNameEachFailureUnlessItIsAFinding) {
  Scenario scenario = three_steps(failing, "options: {fallback: false}");
  EXPECT_THAT(replayed(scenario).findings.at(0).message, testing::HasSubstr("expect: {status: device_failed}"));
  scenario.finding = FindingNote{"expect"};
  EXPECT_FALSE(replayed(scenario).passed());
  scenario.finding = FindingNote{.message = "a note that names no property"};
  EXPECT_FALSE(replayed(scenario).passed());
  scenario.finding = FindingNote{"same-results"};
  EXPECT_TRUE(replayed(scenario).passed());
  EXPECT_THAT(rules_of(replayed(three_steps("", "options: {host_cpu: false}"))),
              ElementsAre("expect/status:unsupported"));
}

TEST(Expectations, OneBehindAnExpectedFailureIsBadInput) {
  EXPECT_TRUE(replayed(three_steps("", "options: {host_cpu: false}\nexpect: {status: unsupported, steps: {npu: 2}}"))
                  .bad_input);
  EXPECT_TRUE(replayed(three_steps(failing,
                                   "options: {fallback: false}\nruns: [{inputs: {x: {shape: [2], seed: 1}}, "
                                   "expect: {status: device_failed, outputs: {y: {shape: [2]}}}}]"))
                  .bad_input);
}

TEST(Check, SaysWhatItChecked) {
  const Verdict verdict =
      replayed(three_steps(", faults: [{at: execute, kind: error, op: Abs}, {at: execute, kind: error, call: 9}]"));
  EXPECT_TRUE(verdict.checked.offloaded && verdict.checked.compared);
  EXPECT_THAT(verdict.checked.operators, ElementsAre(testing::Pair("Relu", 1)));
  EXPECT_THAT(verdict.checked.unjudged, IsEmpty());
  EXPECT_THAT(verdict.unfired_faults, ElementsAre("error at execute call 9 on \"npu\""));
  EXPECT_FALSE(replayed(three_steps(failing)).checked.offloaded);
  EXPECT_FALSE(replayed(three_steps(failing, "options: {fallback: false}")).checked.compared);
}

TEST(Check, DoesNotPassWhatATargetWithoutFakesCannotShow) {
  class Plain final : public Target {
   public:
    std::string name() const override { return "plain"; }
    Observation observe(const Scenario& scenario) override {
      Scenario usual = scenario;
      usual.devices = three_steps().devices;
      Observation observation = make_native_target(operators)->observe(usual);
      observation.log.reset();
      return observation;
    }
  } target;
  const auto untested = [&](const std::string& keys) {
    return check(three_steps(keys), target, operators, {.from_file = true}).untested.value_or("nothing");
  };
  EXPECT_EQ(untested(""), "nothing");
  EXPECT_THAT(untested(failing), testing::HasSubstr("plain keeps no log"));
  EXPECT_THAT(untested(", precision: float16"), testing::HasSubstr("npu.precision"));
}

TEST(Check, MarksWhatOccurredUnderItsName) {
  const Coverage coverage =
      replayed(three_steps(", faults: [{at: execute, kind: bad_reply}]", "options: {fallback: false}")).coverage;
  std::vector<std::string> marked;
  for (std::size_t bit = 0; bit < mark_names().size(); ++bit) {
    if (coverage[bit]) marked.push_back(mark_names()[bit]);
  }
  EXPECT_THAT(marked, ElementsAre("faults", "several-steps", "execute-bad-reply", "status-bad-driver-reply"));
}

TEST(Check, NeverReplaysOnAnotherHeuristic) {
  Scenario scenario = three_steps();
  scenario.heuristic = "external";
  EXPECT_TRUE(replayed(scenario).skipped);
}

}  // namespace
}  // namespace fakenpu
