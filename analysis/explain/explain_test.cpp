#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <stdexcept>

#include "analysis/explain/reports.h"
#include "fuzz/targets/native.h"
#include "scenarios/format/file.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/partition/heuristics/builtin.h"

namespace fakenpu::explainer {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

Scenario scenario_of(std::string_view graph, std::string_view devices, std::string_view options = "") {
  std::string model = fmt::format("<ir_version: 10, opset_import: [\"\" : 21]> g {}", graph);
  std::ranges::replace(model, '\n', ' ');
  auto scenario = parse_scenario(
      fmt::format("fakenpu: 1\nmodel: |\n  {}\ndevices: [{}]\noptions: {{{}}}\n", model, devices, options));
  if (!scenario) throw std::invalid_argument(scenario.error().message);
  return std::move(*scenario);
}

Explanation explained(const Scenario& scenario, bool run = false) {
  const auto operators = make_all_operators();
  const auto target = make_native_target(*operators);
  return explain(scenario, group_in_fewest_steps, *operators, {.target = run ? target.get() : nullptr}).value();
}

std::vector<std::string> causes_of(const Explanation& explanation) {
  std::vector<std::string> lines;
  lines.reserve(explanation.causes.size());
  for (const auto& cause : explanation.causes)
    lines.push_back(fmt::format("{}: {}", cause.nodes.size(), cause.summary));
  return lines;
}

std::vector<std::string> fixes_of(const Explanation& explanation) {
  std::vector<std::string> lines;
  lines.reserve(explanation.fixes.size());
  for (const auto& fix : explanation.fixes) lines.push_back(fmt::format("{}: {}", fix.steps_after, fix.change));
  return lines;
}

constexpr std::string_view chain = R"((float[3] x) => (y) {
  a = Relu(x)  b = Neg(a)  c = Add(a, b)  d = Abs(c)  e = Relu(d)  f = Neg(e)  y = Relu(f) })";

TEST(Explain, RanksFixesByTheStepsThatTheyLeave) {
  const Explanation explanation = explained(scenario_of(chain, "{name: npu, ops: [Relu, Add]}"));
  EXPECT_EQ(explanation.steps.size(), 7);
  EXPECT_DOUBLE_EQ(explanation.offload_percent(), 400.0 / 7);
  EXPECT_THAT(causes_of(explanation), ElementsAre("2: Neg is not supported", "1: Abs is not supported"));
  EXPECT_THAT(fixes_of(explanation), ElementsAre("3: support Neg on npu", "5: support Abs on npu"));
}

TEST(Explain, GivesBoundariesAndThePathBehindEachSplit) {
  EXPECT_THAT(to_json(explained(scenario_of(chain, "{name: npu, ops: [Relu, Add]}"))).dump(),
              AllOf(HasSubstr(R"({"device":"npu","nodes":["c"],"bytes_in":24,"bytes_out":12})"),
                    HasSubstr(R"({"from":0,"to":2,"values":["a"],"bytes":12})"),
                    HasSubstr(R"("splits":[{"from":0,"to":2,"path":["a","b","c"]},)"),
                    HasSubstr(R"({"node":"d","op":"Abs","device":"npu","rule":"ops","reason":)")));
}

TEST(Explain, TracesDynamicShapesToTheirRoots) {
  const Explanation explanation = explained(scenario_of(R"((float[N,4] x, float[3] w) => (y, z) {
      a = Relu(x)  s = Shape(a)  k = ConstantOfShape(s)  y = Neg(k)
      i = NonZero(a)  z = Abs(i) })",
                                                        "{name: npu, ops: '*', shapes: static}"));
  EXPECT_THAT(causes_of(explanation), ElementsAre("5: input \"x\" is dynamic: float32[?,4]",
                                                  HasSubstr("1: the output of node \"i\" (NonZero) is dynamic")));
  EXPECT_THAT(fixes_of(explanation), ElementsAre("1: allow dynamic shapes on npu",
                                                 "2: fix the shape of input \"x\", as with --bounds 'x[1,4]'"));
}

TEST(Explain, BoundsEveryInputWhereOneIsNotEnough) {
  EXPECT_EQ(fixes_of(explained(scenario_of("(float[N,2] a, float[M,2] b) => (y) { y = Concat<axis = 0>(a, b) }",
                                           "{name: npu, ops: '*', shapes: bounded}")))
                .at(0),
            "1: bound the shape of every input, as with --bounds 'a[1..8,2],b[1..8,2]'");
}

TEST(Explain, BlamesTheOperatorOfAQuantisedGroup) {
  const Explanation explanation = explained(scenario_of(R"((uint8[2] x) => (y) <float s = {1}> {
      d = DequantizeLinear(x, s)  r = Tanh(d)  y = QuantizeLinear(r, s) })",
                                                        "{name: npu, ops: '*', except: [Tanh]}"));
  EXPECT_THAT(causes_of(explanation), ElementsAre("3: Tanh is not supported"));
}

TEST(Explain, BlamesTheNodeInsideAnIfThatIsTakenWhole) {
  const Explanation explanation = explained(scenario_of(R"((float[2] x, bool c) => (y) {
      y = If(c) <then_branch = t () => (a) { a = Relu(x) }, else_branch = e () => (b) { b = Neg(x) }> })",
                                                        "{name: npu, ops: [Relu], control_flow: whole}"));
  EXPECT_THAT(causes_of(explanation), ElementsAre("2: node \"b\" inside: Neg is not supported"));
  EXPECT_THAT(fixes_of(explanation), ElementsAre("1: support Neg on npu"));
  EXPECT_EQ(explanation.steps.at(1).inside, "else_branch of \"y\"");
}

TEST(Explain, RelaxesARuleOfAnOperator) {
  const Scenario scenario = scenario_of("(float[2] x) => (y) { y = Elu<alpha = 2.0>(x) }",
                                        "{name: npu, ops: [{Elu: {attributes: {alpha: [1]}}}]}");
  EXPECT_THAT(fixes_of(explained(scenario)), ElementsAre("1: relax the rule \"attributes\" of Elu on npu"));
}

TEST(Explain, CombinesChangesWhenNoneHelpsAlone) {
  const Explanation explanation = explained(scenario_of(chain, "{name: npu, ops: [Relu, Add]}", "host_cpu: false"));
  EXPECT_EQ(explanation.status(), Status::unsupported);
  EXPECT_THAT(fixes_of(explanation), ElementsAre("1: support Neg on npu, and support Abs on npu"));
}

TEST(Explain, ReportsAHeuristicThatFails) {
  const auto broken = [](const Problem&) -> Grouping { throw std::runtime_error("no idea"); };
  const auto explanation = explain(scenario_of(chain, "{name: npu, ops: [Relu]}"), broken, *make_all_operators());
  EXPECT_THAT(to_text(explanation.value(), "m"), HasSubstr("m: invalid_plan: the heuristic gave no answer: no idea"));
  EXPECT_THAT(explanation->fixes, IsEmpty());
}

TEST(Explain, ShowsAndRecordsThePlacementAfterCompileFallback) {
  const Scenario scenario = scenario_of(chain, "{name: npu, ops: '*', faults: [{at: compile, kind: error}]}");
  const Explanation explanation = explained(scenario, /*run=*/true);
  EXPECT_THAT(to_html(explanation, scenario, "m"), AllOf(HasSubstr("step 1: fallback to cpu"), HasSubstr("Run 1: ok")));

  const PrepareExpectation expect = with_expectations(scenario, explanation).expect;
  EXPECT_EQ(expect.placement.at("y"), "cpu");
  EXPECT_EQ(expect.steps, (std::map<std::string, int>{{"cpu", 1}, {"npu", 0}}));
}

TEST(Explain, FitsOneScreen) {
  constexpr std::string_view ops[] = {"Neg", "Abs",   "Tanh", "Sin",  "Cos", "Erf",
                                      "Exp", "Floor", "Ceil", "Sign", "Atan"};
  std::string nodes;
  for (int i = 0; i < 500; ++i) nodes += fmt::format("v{} = {}(v{}) ", i + 1, i % 2 == 0 ? "Relu" : ops[i % 11], i);
  const Explanation explanation =
      explained(scenario_of(fmt::format("(float[3] v0) => (v500) {{ {} }}", nodes), "{name: npu, ops: [Relu]}"));
  EXPECT_EQ(explanation.fixes.size(), 10);
  EXPECT_LE(std::ranges::count(to_text(explanation, "m"), '\n'), 40);
}

TEST(Explain, KeepsNamesAsText) {
  Scenario scenario = scenario_of(chain, "{name: '<i>', ops: [Relu, Add]}");
  const std::string name = "<i>\"\\\n\x1b{}";
  for (Value& value : scenario.model.values) value.name = name + value.name;
  scenario.finding = {name, name, {name}};
  const Explanation explanation = explained(scenario, /*run=*/true);

  EXPECT_THAT(to_html(explanation, scenario, name),
              AllOf(HasSubstr("&lt;i&gt;&quot;"), Not(HasSubstr("<i>")), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(to_dot(explanation), HasSubstr(R"([label="Neg\n&lt;i&gt;&quot;\\\\x0a\\x1b{}b"];)"));
  EXPECT_THAT(to_text(explanation, "m"), HasSubstr(R"(<i>"\\x0a\x1b{}b (Neg))"));
}

}  // namespace
}  // namespace fakenpu::explainer
