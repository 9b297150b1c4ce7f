#include "fuzz/shrink/shrinker.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>
#include <ranges>

#include "fuzz/generate/generator.h"
#include "fuzz/properties/check.h"
#include "fuzz/shrink/annotated.h"
#include "fuzz/shrink/complexity.h"
#include "fuzz/targets/native.h"
#include "scenarios/format/file.h"
#include "sim/base/enum_names.h"
#include "sim/graph/walk.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/read/operand_types.h"

namespace fakenpu::shrinker {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const BuiltinOperators operators;

Scenario scenario_of(const std::string& graph, const std::string& rest = "") {
  auto scenario = parse_scenario(
      fmt::format("fakenpu: 1\nmodel: |\n  <ir_version: 10, opset_import: [\"\" : 21]>\n  {}\n{}", graph, rest));
  if (!scenario) throw std::runtime_error(scenario.error().message);
  return *scenario;
}

// A line for each node: "y = Add(x, t)".
std::vector<std::string> lines_of(const Scenario& scenario) {
  const Model& model = scenario.model;
  std::vector<std::string> lines;
  for (const NodeId id : nested_nodes(model)) {
    std::string operands;
    for (const ValueId input : model.nodes[id].inputs) {
      operands += (operands.empty() ? "" : ", ") + (input ? model.values[input].name : "_");
    }
    lines.push_back(fmt::format("{} = {}({})", label(model, id), model.nodes[id].op, operands));
  }
  return lines;
}

bool has_op(const Scenario& scenario, std::string_view op) {
  return std::ranges::contains(scenario.model.nodes, op, &Node::op);
}

// Shrinks the scenario's first finding on the native target, which may use `heuristic` under the name "mine".
Scenario shrink_finding(const Scenario& scenario, const Heuristic& heuristic = {}) {
  const auto target = make_native_target(operators, {{"mine", heuristic}});
  const Finding cause = check(scenario, *target, operators).findings.at(0);
  const auto still_fails = [&](const Scenario& candidate) {
    return std::ranges::any_of(check(candidate, *target, operators).findings, [&](const Finding& finding) {
      return finding.property == cause.property && finding.rule == cause.rule;
    });
  };
  return shrink(scenario, still_fails, operators).scenario;
}

const std::string chain =
    "g (float[2,3] in) => (float[2,3] out) <float[3] w = {0.3, -7.25, 2}> "
    "{ a = Abs(in) b = Mul(a, w) c = Neg(b) d = Sub(c, a) out = Relu(d) }";

TEST(Shrinker, LeavesTheLeastThatACorruptDeviceNeeds) {
  const Scenario shrunk = shrink_finding(scenario_of(chain, R"(
devices:
  - {name: good, ops: [Abs], max_rank: 4, cost: {compute: 0.5}}
  - {name: bad, ops: [Neg, Sub, Concat], shapes: static, faults: [{at: execute, kind: corrupt, call: 2}]}
options: {heuristic: greedy, fold: false}
runs:
  - inputs: {in: {shape: [2, 3], seed: 1}}
  - inputs: {in: {shape: [2, 3], seed: 2}}
)"));
  EXPECT_EQ(*to_yaml(shrunk), *to_yaml(scenario_of("g (float[1] x) => (float[1] y) { y = Relu(x) }", R"(
devices: [{name: npu, ops: "*", faults: [{at: execute, kind: corrupt}]}]
runs: [{inputs: {x: {shape: [1], values: [1]}}}]
)")));
}

// A random graph of 30 nodes, of which the device takes about two in three.
Scenario random_graph(unsigned seed) {
  std::mt19937 random(seed);
  std::string nodes = "v0 = Relu(x) ";
  for (unsigned i = 1; i < 30; ++i) {
    const char* op = std::array{"Add", "Mul", "Sub"}[random() % 3];
    const unsigned first = i - 1 - random() % std::min(i, 3U);
    nodes += fmt::format("v{} = {}(v{}, v{}) ", i, op, first, random() % i);
  }
  return scenario_of("g (float[2] x) => (float[2] v27, float[2] v28, float[2] v29) { " + nodes + "}",
                     "devices: [{name: a, ops: [Add, Mul]}]\noptions: {heuristic: mine}\n");
}

// A node joins the latest group that feeds it, unless a path of nodes (not of groups) leaves that and comes back.
Grouping merge_if_convex(const Problem& problem) {
  std::vector<Group> groups;
  for (int node = 0; node < std::ssize(problem.nodes); ++node) {
    if (problem.nodes[node].devices.size() < 2) continue;
    const auto is_convex_with = [&](const Group& group) {
      std::vector<bool> left(problem.nodes.size());
      for (int at = 0; at <= node; ++at) {
        for (const int pred : problem.nodes[at].preds) {
          const bool leaves =
              at != node && !std::ranges::contains(group.nodes, at) && std::ranges::contains(group.nodes, pred);
          left[at] = left[at] || left[pred] || leaves;
        }
      }
      return !left[node] && std::ranges::find_first_of(group.nodes, problem.nodes[node].preds) != group.nodes.end();
    };
    const auto group = std::find_if(groups.rbegin(), groups.rend(), is_convex_with);
    (group == groups.rend() ? groups.emplace_back() : *group).nodes.push_back(node);
  }
  return groups;
}

TEST(Shrinker, FindsTheTriangleBehindANaiveCycle) {
  const auto one_group = [](const Problem& problem) {
    Group group;
    for (int node = 0; node < std::ssize(problem.nodes); ++node) {
      if (problem.nodes[node].devices.size() > 1) group.nodes.push_back(node);
    }
    return Grouping({group});
  };
  for (unsigned seed = 0; seed < 5; ++seed) {
    const Scenario shrunk = shrink_finding(random_graph(seed), one_group);
    EXPECT_THAT(lines_of(shrunk), ElementsAre("t = Relu(x)", "t2 = Neg(t)", "y = Relu(t2)")) << seed;
    EXPECT_EQ(shrunk.devices.at(0).ops, std::vector<OpRule>{{"Relu"}});
  }
}

TEST(Shrinker, BringsACycleBetweenGroupsDownToSevenNodes) {
  const auto target = make_native_target(operators, {{"mine", merge_if_convex}});
  int found = 0;
  for (unsigned seed = 0; found < 5 && seed < 500; ++seed) {
    const Scenario scenario = random_graph(seed);
    if (check(scenario, *target, operators).passed()) continue;
    ++found;
    EXPECT_LE(lines_of(shrink_finding(scenario, merge_if_convex)).size(), 7) << seed;
  }
  EXPECT_EQ(found, 5);
}

const std::string loop =
    "g (float[2] in, bool go) => (float[2] out, float[2] other) <int64 n = {3}> { u = Abs(in) "
    "out, other = Loop(n, , u, in) <body = b (int64 i, bool c, float[2] s, float[2] r) => (bool d, float[2] s2, "
    "float[2] r2) { d = Identity(c) r2 = Add(r, r) s2 = If(go) <"
    "then_branch = yes () => (float[2] p) { m = Mul(s, u) p = Neg(m) }, "
    "else_branch = no () => (float[2] q) { q = Sub(s, r) }> }> }";

TEST(Shrinker, LiftsANodeOutOfNestedBodies) {
  const auto shrunk = shrink(scenario_of(loop), [](const Scenario& s) { return has_op(s, "Mul"); }, operators);
  EXPECT_THAT(lines_of(shrunk.scenario), ElementsAre("y = Mul(x, x)"));
}

TEST(Shrinker, EmptiesALoopThatMustStay) {
  const auto shrunk = shrink(scenario_of(loop), [](const Scenario& s) { return has_op(s, "Loop"); }, operators);
  EXPECT_THAT(lines_of(shrunk.scenario), ElementsAre("y = Loop(c, _, x)"));
}

TEST(Shrinker, KeepsNamesAndDeadNodesThatTheFailureNeeds) {
  const auto still_fails = [](const Scenario& s) {
    return has_op(s, "Neg") && std::ranges::contains(s.model.values, "b", &Value::name);
  };
  const Scenario scenario = scenario_of("g (float[2] in) => (float[2] b) { a = Abs(in) dead = Neg(a) b = Abs(a) }");
  EXPECT_THAT(lines_of(shrink(scenario, still_fails, operators).scenario), ElementsAre("t = Neg(x)", "b = Relu(x)"));
}

TEST(Shrinker, CutsAtTheValuesThatWereRecorded) {
  const Scenario scenario = scenario_of(chain,
                                        "runs: [{inputs: {in: {shape: [2, 3], values: [1, 2, 3, 4, 5, 6]}}}]\n"
                                        "expect: {placement: {c: cpu}}");
  const auto still_fails = [](const Scenario& s) {
    return has_op(s, "Neg") && (has_op(s, "Mul") || (s.runs[0].inputs[0].tensor.size() > 1 &&
                                                     s.runs[0].inputs[0].tensor.number(1) == -14.5));
  };
  const Scenario shrunk = shrink(scenario, still_fails, operators).scenario;
  EXPECT_THAT(lines_of(shrunk), ElementsAre("y = Neg(x)"));
  EXPECT_EQ(shrunk.runs[0].inputs[0].tensor.shape(), Shape{2});
}

TEST(Shrinker, SaysWhetherOriginalWeightsRemain) {
  const auto weight_of = [](const Scenario& s) {
    const auto& weights = s.model.main().initializers;
    return weights.empty() ? Tensor() : s.model.values[weights[0]].initializer;
  };
  const auto needs_some = [&](const Scenario& s) { return static_cast<bool>(weight_of(s)); };
  const auto needs_those = [&](const Scenario& s) { return needs_some(s) && weight_of(s).number(0) == 0.3F; };
  EXPECT_FALSE(shrink(scenario_of(chain), needs_some, operators).has_original_weights);
  EXPECT_TRUE(shrink(scenario_of(chain), needs_those, operators).has_original_weights);
}

TEST(Shrinker, KeepsTheTensorThatAnExpectedOutputIsAbout) {
  const Scenario shrunk = shrink_finding(
      scenario_of("g (float[2] x) => (float[2] y, float[2] z) { a = Abs(x) b = Add(a, x) y = Neg(b) z = Relu(a) }", R"(
devices: [{name: npu, ops: [Add]}]
runs:
  - inputs: {x: {shape: [2], values: [5, 6]}}
  - inputs: {x: {shape: [2], values: [3, 4]}}
    expect: {outputs: {y: {shape: [2], values: [-6, -9]}, z: {shape: [2], values: [3, 4]}}}
)"));
  EXPECT_THAT(lines_of(shrunk), ElementsAre("y = Neg(x)"));
  ASSERT_EQ(shrunk.runs.size(), 1);
  EXPECT_EQ(shrunk.runs[0].inputs.at(0).tensor, Tensor::of_numbers(DType::float32, {2}, {6, 8}));
  EXPECT_EQ(shrunk.runs[0].expect.outputs.size(), 1);
}

TEST(Shrinker, KeepsTheReasonWhyAPlacementIsMissed) {
  const Scenario shrunk =
      shrink_finding(scenario_of("g (float[N] x) => (float[N] y) { a = Abs(x) n = Neg(a) y = Relu(n) }",
                                 "devices: [{name: dsp, ops: [Abs]}, {name: fixed, ops: [Neg, Relu], shapes: static}]\n"
                                 "expect: {placement: {a: dsp, n: fixed}}"));
  EXPECT_THAT(lines_of(shrunk), ElementsAre("n = Neg(x)"));
  ASSERT_EQ(shrunk.devices.size(), 1);
  EXPECT_EQ(shrunk.devices[0].name, "fixed");
  EXPECT_EQ(shrunk.devices[0].shapes, Shapes::fixed);
}

TEST(Shrinker, KeepsTooManyStepsTooMany) {
  const Scenario shrunk = shrink_finding(
      scenario_of("g (float[2] x) => (float[2] y) { a = Abs(x) b = Neg(a) c = Abs(b) d = Neg(c) y = Abs(d) }",
                  "devices: [{name: npu, ops: [Abs]}]\nexpect: {steps: {npu: 1}}"));
  EXPECT_THAT(lines_of(shrunk), ElementsAre("t = Relu(x)", "t2 = Neg(t)", "y = Relu(t2)"));
}

TEST(Shrinker, KeepsTheNodeThatReallyNeedsTheHost) {
  for (const char* miss : {"expect: {steps: {cpu: 0}}", "options: {host_cpu: false}\nexpect: {status: ok}"}) {
    const Scenario shrunk =
        shrink_finding(scenario_of("g (float[2] x) => (float[2] y) { a = Neg(x) b = Abs(a) y = Neg(b) }",
                                   std::string("devices: [{name: npu, ops: [Neg]}]\n") + miss));
    EXPECT_THAT(lines_of(shrunk), ElementsAre("y = Abs(x)")) << miss;
    EXPECT_EQ(shrunk.devices.size(), 1);
  }
}

TEST(Shrinker, KeepsWhatAnExpectedFailureWasToComeFrom) {
  const Scenario shrunk = shrink_finding(scenario_of("g (float[N] x) => (float[N] y) { a = Abs(x) y = Neg(a) }", R"(
options: {bounds: "x[1..4]"}
runs: [{inputs: {x: {shape: [4], seed: 1}}, expect: {status: out_of_bounds}}]
)"));
  EXPECT_EQ(lines_of(shrunk).size(), 1);
  EXPECT_THAT(shrunk.options.bounds, HasSubstr("[1..4]"));
  EXPECT_EQ(shrunk.runs.at(0).inputs.at(0).tensor.shape(), Shape{4});
}

TEST(Shrinker, HalvesALongChainInFewAttempts) {
  std::string nodes;
  for (int i = 0; i < 2000; ++i) nodes += fmt::format("v{} = {}(v{}) ", i + 1, i == 777 ? "Abs" : "Neg", i);
  int attempts = 0;
  const auto shrunk = shrink(
      scenario_of("g (float[2] v0) => (float[2] v2000) { " + nodes + "}"),
      [&](const Scenario& s) { return ++attempts, has_op(s, "Abs"); }, operators);
  EXPECT_THAT(lines_of(shrunk.scenario), ElementsAre("y = Abs(x)"));
  EXPECT_LT(attempts, 40);
}

// Every input but the first becomes a constant, with seeded values.
Scenario with_weights(const std::string& graph) {
  Scenario scenario = scenario_of(graph);
  Graph& main = scenario.model.main();
  std::vector<Input>& inputs = scenario.runs.at(0).inputs;
  for (; inputs.size() > 1; inputs.pop_back(), main.inputs.pop_back()) {
    scenario.model.values[main.inputs.back()].initializer = inputs.back().tensor;
    main.initializers.push_back(main.inputs.back());
  }
  return scenario;
}

// The type and the shape of each operand of the first node: "float32[1,2] int8[]".
std::string operands_of(const Scenario& scenario) {
  const Annotated annotated(scenario, operators);
  std::string text;
  for (const ValueId input : scenario.model.nodes[scenario.model.main().nodes.at(0)].inputs) {
    const Tensor tensor = annotated.any_recorded(input);
    text += fmt::format("{}{}{}", text.empty() ? "" : " ", name_of(tensor.dtype()), to_string(tensor.shape()));
  }
  return text;
}

StillFails has_node(std::function<bool(const Scenario&, const Node&)> is_faulty) {
  return [=](const Scenario& s) {
    return std::ranges::any_of(s.model.nodes, [&](const Node& node) { return is_faulty(s, node); });
  };
}

TEST(Shrinker, LeavesTwoGroupsOfADepthwiseConvolution) {
  const Scenario block = with_weights(
      "g (float[1,4,9,9] in, float[12,4,1,1] w1, float[12,1,5,5] w2, float[12] b2) => (float[1,12,4,4] out) { "
      "a = Conv(in, w1) r = Relu(a) "
      "c = Conv<group = 12, kernel_shape = [5, 5], pads = [1, 1, 1, 1], strides = [2, 2]>(r, w2, b2) out = Tanh(c) }");
  const auto is_grouped = [](const Scenario&, const Node& node) {
    return node.attribute_or<std::int64_t>("group", 1) > 1;
  };
  const Scenario shrunk = shrink(block, has_node(is_grouped), operators).scenario;
  EXPECT_THAT(lines_of(shrunk), ElementsAre(HasSubstr("y = Conv(x, ")));
  EXPECT_EQ(operands_of(shrunk), "float32[1,2,1,1] float32[2,1,1,1] float32[2]");
  EXPECT_EQ(shrunk.model.nodes[NodeId(0)].attributes.size(), 1);
}

TEST(Shrinker, MakesTheWindowOfAPoolSmallWithItsImage) {
  const Scenario pool = scenario_of(
      "g (float[1,6,14,14] in) => (float[1,6,2,2] out) { out = MaxPool<kernel_shape = [7, 7], strides = [7, 7]>(in) }");
  const Scenario shrunk = shrink(pool, [](const Scenario& s) { return has_op(s, "MaxPool"); }, operators).scenario;
  EXPECT_EQ(operands_of(shrunk), "float32[1,1,1,1]");
}

TEST(Shrinker, LeavesTwoChannelsOfQuantisationPerChannel) {
  const Scenario layer = scenario_of(
      "g (float[2,5] in) => (float[2,3] out) <int8[5,3] w = {9, -8, 7, 6, 5, -4, 3, 2, 1, 9, 8, 7, -6, 5, 4}, "
      "float[3] s = {0.3, 0.02, 0.7}, int8[3] z = {1, -2, 3}, float os = {0.1}, uint8 oz = {128}> { "
      "d = DequantizeLinear<axis = 1>(w, s, z) m = MatMul(in, d) q = QuantizeLinear(m, os, oz) "
      "out = DequantizeLinear(q, os, oz) }");
  const auto is_per_channel = [](const Scenario& s, const Node& node) {
    return node.is("DequantizeLinear") && s.model.values[node.inputs[1]].initializer.size() > 1;
  };
  const Shrunk shrunk = shrink(layer, has_node(is_per_channel), operators);
  EXPECT_THAT(lines_of(shrunk.scenario), ElementsAre("y = DequantizeLinear(c, c2, c3)"));
  EXPECT_EQ(operands_of(shrunk.scenario), "int8[1,2] float32[2] int8[2]");
  EXPECT_FALSE(shrunk.has_original_weights);
}

// ONNX Runtime's kernels for these abort on an operand with an axis too few, or divide by a number of heads of 0.
TEST(Shrinker, GivesNoKernelANodeThatItCrashesOn) {
  const auto all = make_all_operators();
  for (const std::string op : {"ConvTranspose", "LSTM", "LpPool", "Einsum", "Attention", "com.microsoft.Inverse"}) {
    const auto has_it = has_node([&](const Scenario&, const Node& node) { return qualified_op(node) == op; });
    Scenario scenario;
    for (std::uint64_t index = 0; index < 100 && !has_it(scenario); ++index)
      scenario = generate(7, index, {.nodes = CountRange{4, 8}, .ops = {op, "Add", "Relu", "Cast"}}, *all);
    ASSERT_TRUE(has_it(scenario)) << op;
    EXPECT_EQ(lines_of(shrink(scenario, has_it, *all).scenario).size(), 1) << op;
  }
}

// Taking away the declared type of such an output looks like a gain, until the declaration comes back.
TEST(Shrinker, EndsOnOtherFloatTypesAndKeepsThemOnlyIfTheFailureDoes) {
  for (const auto& [spelling, dtype] : {std::pair("float16", DType::float16), std::pair("double", DType::float64)}) {
    const Scenario scenario = scenario_of(
        fmt::format("g ({0}[2,3] in) => ({0}[2,3] out) {{ a = Abs(in) b = Neg(a) out = Mul(a, b) }}", spelling));
    const auto has_mul = [](const Scenario& s) { return has_op(s, "Mul"); };
    const auto has_type = [&](const Scenario& s) { return has_mul(s) && s.runs[0].inputs[0].tensor.dtype() == dtype; };
    int polls = 0;
    const Shrunk kept = shrink(scenario, has_type, operators, {.should_stop = [&] { return ++polls > 5000; }});
    ASSERT_FALSE(kept.stopped_early) << spelling;
    EXPECT_EQ(operands_of(kept.scenario), fmt::format("{0}[1] {0}[1]", name_of(dtype)));
    EXPECT_EQ(operands_of(shrink(scenario, has_mul, operators).scenario), "float32[1] float32[1]");
  }
}

// An attempt costs as much as its tensors are large.
TEST(Shrinker, MakesAMegabyteSmallInFewAttempts) {
  const Scenario scenario = scenario_of(
      "g (float[4,256,256] in) => (float[4,256,256] out) { a = Abs(in) b = Neg(a) c = Mul(a, b) d = Neg(c) out = "
      "Add(d, a) }",
      "devices: [{name: a, ops: [Abs, Mul, Add], max_rank: 4, shapes: static}, {name: b, ops: [Neg]}]");
  const auto bytes_of = [](const Scenario& s) { return s.runs[0].inputs[0].tensor.bytes().size(); };
  int large_attempts = 0;
  const auto still_fails = [&](const Scenario& s) {
    large_attempts += bytes_of(s) > 65536 ? 1 : 0;
    return has_op(s, "Mul") && has_op(s, "Neg") && s.devices.size() == 2 && bytes_of(s) > 400;
  };
  const Scenario shrunk = shrink(scenario, still_fails, operators).scenario;
  EXPECT_EQ(lines_of(shrunk).size(), 2);
  EXPECT_LT(bytes_of(shrunk), 500);
  EXPECT_LE(large_attempts, 30);
}

TEST(Shrinker, KeepsTwoRunsOverlappingIfTheFailureNeedsThat) {
  const Scenario scenario = scenario_of(chain, R"(
devices: [{name: npu, ops: [Neg, Sub]}]
runs:
  - {inputs: {in: {shape: [2, 3], seed: 1}}}
  - {inputs: {in: {shape: [2, 3], seed: 2}}}
  - {inputs: {in: {shape: [2, 3], seed: 3}}, concurrent: true}
  - {inputs: {in: {shape: [2, 3], seed: 4}}, concurrent: true}
)");
  const auto target = make_native_target(operators);
  const auto overlaps = [&](const Scenario& s) {
    return std::ranges::contains(target->observe(s).marks, "concurrent-runs");
  };
  const auto flags_of = [](const Scenario& s) {
    std::vector<bool> flags;
    for (const fakenpu::Run& run : s.runs) flags.push_back(run.concurrent);
    return flags;
  };
  const Scenario shrunk = shrink(scenario, overlaps, operators).scenario;
  EXPECT_THAT(lines_of(shrunk), ElementsAre("y = Relu(x)"));
  EXPECT_THAT(flags_of(shrunk), ElementsAre(false, true));
  EXPECT_THAT(flags_of(shrink(
                           scenario, [](const Scenario& s) { return s.runs.size() > 1; }, operators)
                           .scenario),
              ElementsAre(false, false));
  // No edit makes runs overlap that did not: the first stays alone.
  for (const Scenario& candidate : shrink_candidates(scenario, operators)) {
    if (candidate.runs.size() < 2 || candidate.runs[0].inputs.at(0).seed != 1) continue;
    EXPECT_FALSE(candidate.runs[1].concurrent);
  }
}

TEST(Shrinker, DropsALayoutThatTheFailureDoesNotNeed) {
  const Scenario scenario =
      scenario_of(chain, "devices: [{name: npu, ops: '*', device_memory: true, layout: nhwc, except_nhwc: [Conv]}]");
  const auto has_memory = [](const Scenario& s) { return !s.devices.empty() && s.devices[0].device_memory; };
  const Profile device = shrink(scenario, has_memory, operators).scenario.devices.at(0);
  EXPECT_EQ(device.layout, Layout::nchw);
  EXPECT_TRUE(device.except_nhwc.empty());
}

TEST(Shrinker, BringsHundredsOfGeneratedNodesDownToTheOneThatFails) {
  const Scenario scenario = generate(4, 0, {.nodes = CountRange{300, 300}}, operators);
  const Model& model = scenario.model;
  const auto nodes = nested_nodes(model);
  const auto is_simple = [&](NodeId id) {
    return !model.nodes[id].is_control_flow() && model.nodes[id].inputs.size() == 1;
  };
  const std::string op = model.nodes[*std::ranges::find_if(nodes | std::views::drop(nodes.size() / 2), is_simple)].op;
  int attempts = 0;
  const auto shrunk = shrink(scenario, [&](const Scenario& s) { return ++attempts, has_op(s, op); }, operators);
  EXPECT_THAT(lines_of(shrunk.scenario), ElementsAre(HasSubstr(op)));
  EXPECT_LT(attempts, 100);
}

TEST(Shrinker, StopsOnRequestWithTheBestSoFar) {
  int attempts = 0;
  const auto shrunk = shrink(random_graph(1), [&](const Scenario&) { return ++attempts > 0; }, operators,
                             {.should_stop = [&] { return attempts == 2; }});
  EXPECT_TRUE(shrunk.stopped_early);
  EXPECT_EQ(attempts, 2);
  EXPECT_LT(shrunk.scenario.model.nodes.size(), 30);
}

TEST(Shrinker, GivesOneResultForAnyBatchAndNeedsNoKernels) {
  const auto still_fails = [](const Scenario& s) { return has_op(s, "Mul") && has_op(s, "Sub") && !s.devices.empty(); };
  ShrinkOptions batched{.batch = 5};
  batched.first_failing = [&](std::span<const Scenario> candidates) -> std::optional<std::size_t> {
    const auto first = std::ranges::find_if(candidates, still_fails);
    return first == candidates.end() ? std::nullopt : std::optional<std::size_t>(first - candidates.begin());
  };
  const Scenario one_by_one = shrink(random_graph(2), still_fails, operators).scenario;
  EXPECT_EQ(shrink(random_graph(2), {}, operators, batched).scenario, one_by_one);
  EXPECT_EQ(lines_of(shrink(random_graph(2), still_fails, WithoutKernels(operators)).scenario).size(), 2);
}

// Else a finding could be saved that does not load.
TEST(ShrinkCandidates, StartFromWellTypedCases) {
  for (std::uint64_t index = 0; index < 1000; ++index) {
    const auto error = find_type_error(generate(4, index, {}, operators).model);
    ASSERT_FALSE(error) << "case " << index << ": " << error->message;
  }
}

TEST(ShrinkCandidates, AreSimplerLoadableAndRaiseNoFalseAlarm) {
  const auto target = make_native_target(operators);

  for (std::uint64_t index = 0; index < 20; ++index) {
    const Scenario scenario = generate(4, index, {.nodes = CountRange{1, 8}}, operators);
    for (const Scenario& candidate : shrink_candidates(scenario, operators)) {
      ASSERT_TRUE(is_simpler(candidate, scenario));
      const std::string text = to_yaml(candidate).value();
      const auto loaded = parse_scenario(text);
      ASSERT_TRUE(loaded) << loaded.error().message << "\n" << text;
      const Verdict verdict = check(*loaded, *target, operators);
      ASSERT_TRUE(verdict.findings.empty()) << verdict.findings[0].message << "\n" << text;
    }
  }
}

}  // namespace
}  // namespace fakenpu::shrinker
