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
using ::testing::UnorderedElementsAre;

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
  return explain(scenario, builtin_heuristic(scenario.heuristic).value(), *operators,
                 {.target = run ? target.get() : nullptr})
      .value();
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
  for (const auto& fix : explanation.fixes) lines.push_back(fmt::format("{}: {}", fix.after.steps, fix.change));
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
              AllOf(HasSubstr(R"({"device":"npu","nodes":["c"],"bytes_in":24,"bytes_out":12,"work":3.0})"),
                    HasSubstr(R"({"from":0,"to":2,"values":["a"],"bytes":12})"),
                    HasSubstr(R"("splits":[{"from":0,"to":2,"path":["a","b","c"]},)"),
                    HasSubstr(R"({"node":"d","op":"Abs","device":"npu","rule":"ops","reason":)")));
}

TEST(Explain, TracesDynamicShapesToTheirRoots) {
  const Explanation explanation = explained(scenario_of(R"((float[N,4] x, float[3] w) => (y, z) {
      a = Relu(x)  s = Shape(a)  k = ConstantOfShape(s)  y = Neg(k)
      i = NonZero(a)  z = Abs(i) })",
                                                        "{name: npu, ops: '*', shapes: static}"));
  EXPECT_THAT(causes_of(explanation), ElementsAre("5: input \"x\" is dynamic: float32[N,4]",
                                                  HasSubstr("1: the output of node \"i\" (NonZero) is dynamic")));
  EXPECT_THAT(fixes_of(explanation), UnorderedElementsAre("2: fix the shape of input \"x\", as with --bounds N=1",
                                                          "1: allow dynamic shapes on npu"));
}

TEST(Explain, BoundsEveryInputWhereOneIsNotEnough) {
  EXPECT_EQ(fixes_of(explained(scenario_of("(float[N,2] a, float[M,2] b) => (y) { y = Concat<axis = 0>(a, b) }",
                                           "{name: npu, ops: '*', shapes: bounded}")))
                .at(0),
            "1: bound the shape of every input, as with --bounds N=1..8,M=1..8");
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

TEST(Explain, CountsWorkAndTime) {
  // 2 x 8 x 64 operations and 8, with 256 bytes into the first step and 32 out.
  constexpr std::string_view layer = R"((float[1,64] x) => (y) <int64[2] s = {64, 8}> {
      w = ConstantOfShape(s)  m = MatMul(x, w)  y = Relu(m) })";
  const auto on = [&](std::string_view device) { return explained(scenario_of(layer, device)); };
  const Explanation heavy = on("{ops: [MatMul], cost: {compute: 0.5, launch: 100, per_byte: 1}}");
  EXPECT_DOUBLE_EQ(heavy.offload_percent(), 50);
  EXPECT_DOUBLE_EQ(heavy.offload_work_percent(), 100.0 * 1024 / 1032);
  EXPECT_EQ(heavy.figures.time, 100 + 512 + 288 + 8);
  EXPECT_TRUE(heavy.figures.beats_cpu());
  const Explanation light = on("{ops: [Relu], cost: {launch: 100}}");
  EXPECT_DOUBLE_EQ(light.offload_work_percent(), 100.0 * 8 / 1032);
  EXPECT_THAT(to_text(light, "m"), HasSubstr("does not beat the CPU alone"));
}

TEST(Explain, RanksWorkAboveSteps) {
  // Supporting Erf saves two steps and Einsum none. Rewriting Neg is a fix to the model, but a slight one.
  const Explanation explanation = explained(scenario_of(R"((float[32,32] x) => (y) {
      m = Einsum<equation = "ij,jk->ik">(x, x)  s = Sign(m)  a = Mul(s, s)  b = Atan(a)  c = Mul(b, b)  n = Neg(c)
      y = Mul(n, n) })",
                                                        "{name: npu, ops: [Mul]}"));
  EXPECT_THAT(fixes_of(explanation),
              ElementsAre("7: support Einsum on npu", "4: rewrite Neg with Mul", "4: support Atan on npu",
                          "4: support Neg on npu", "6: support Sign on npu"));
}

TEST(Explain, GivesNoCreditForWorkThatARewriteAdds) {
  // Erf takes fifteen nodes, and Neg one.
  const Explanation explanation = explained(
      scenario_of("(float[8] x) => (y) { a = Neg(x)  b = Neg(a)  y = Erf(b) }", "{name: npu, ops: [Mul, Add, Tanh]}"));
  EXPECT_EQ(explanation.fixes.at(0).after.steps, 1);
  EXPECT_THAT(explanation.fixes.at(1).change, HasSubstr("rewrite Neg"));
  EXPECT_THAT(explanation.fixes.at(2).change, HasSubstr("rewrite Erf"));
}

TEST(Explain, GivesACauseWhereNothingIsRefused) {
  const auto cause = [](std::string_view devices, std::string_view options = "") {
    const Explanation explanation = explained(scenario_of(chain, devices, options), /*run=*/true);
    return explanation.causes.size() == 1 && explanation.causes[0].nodes.size() == 7 ? explanation.causes[0].rule : "";
  };
  EXPECT_EQ(cause(""), "devices");
  EXPECT_EQ(cause("{ops: '*', cost: {compute: 2}}"), "cost");
  EXPECT_EQ(cause("{ops: '*', cost: {launch: 1000}}", "heuristic: cost"), "heuristic");
  EXPECT_EQ(cause("{ops: '*', faults: [{at: compile, kind: error}]}"), "compile");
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
