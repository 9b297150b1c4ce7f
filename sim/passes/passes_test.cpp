#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "sim/onnx/read/reader.h"
#include "sim/onnx/write/writer.h"
#include "sim/passes/bounds.h"
#include "sim/passes/constants.h"
#include "sim/passes/program.h"
#include "sim/passes/scopes.h"

namespace fakenpu {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const BuiltinOperators operators;

Model model_of(const std::string& graph) {
  const auto model = parse_model_text("<ir_version: 10, opset_import: [\"\" : 21]>\n" + graph);
  if (!model) throw std::runtime_error(model.error().message);
  return *model;
}

Program lowered(const std::string& graph, std::string_view bounds = "") {
  auto program = lower(model_of(graph), bounds, true, operators);
  if (!program) throw std::runtime_error(program.error().message);
  return *program;
}

std::vector<std::string> labels(const Program& program, const std::vector<NodeId>& nodes) {
  std::vector<std::string> names;
  for (const NodeId node : nodes) names.emplace_back(label(program.model, node));
  return names;
}

std::vector<std::string> running(const Program& program) { return labels(program, planned_nodes(program.model)); }

std::string facts_of(const Program& program, std::string_view name) {
  const auto& values = program.model.values;
  return to_string(program.facts[ValueId(std::ranges::find(values, name, &Value::name) - values.begin())]);
}

TEST(Bounds, CommasAndSpacesBothSeparate) {
  const auto bounds = parse_bounds("  data [1 3, 60 ,80..120] , my mask:0[ 1..512 ],scalar[] ");
  ASSERT_TRUE(bounds);
  EXPECT_EQ(to_string(*bounds), "data[1,3,60,80..120],my mask:0[1..512],scalar[]");
}

TEST(Bounds, EachMalformedStringIsRefusedByName) {
  const Model model = model_of("g (float[2,N] x, float[N] z) => (float[2,N] y) { y = Add(x, z) }");
  const std::pair<const char*, const char*> cases[] = {
      {"q[1]", "\"q\": unknown name"},
      {"z[1],z[1]", "\"z\": the name is repeated"},
      {"x[2]", "\"x\": wrong rank"},
      {"x[1..3,4]", "\"x\": 1..3 on axis 0 conflicts with the model's fixed dimension 2"},
      {"x[2,1..3],z[4..5]", "\"z\": 4..5 on axis 0 conflicts with 1..3"},
      {"z[5..1]", "\"z\": the range 5..1 is reversed"},
      {"z[-1]", "\"z\": \"-1\" is negative"},
      {"z[1..]", "\"z\": \"1..\" is an open range"},
      {"z[..4]", "\"z\": \"..4\" is an open range"},
      {"z[99999999999999999999]", "\"z\": \"99999999999999999999\" overflows"},
      {"z[1..2..3]", "\"z\": \"1..2..3\" is neither"},
      {"x[2,,3]", "\"x\": [2,,3] has an empty dimension"},
      {"z[1,]", "\"z\": [1,] has an empty dimension"},
      {"z[1", "\"z\": \"]\" is missing"},
      {"z", "\"z\": expected \"[\""},
      {"z[1]junk", "\"z\": expected \",\""},
      {"z[1],", "\"z\": nothing follows"},
      {"[1]", "expected an input's name"},
  };
  for (const auto& [bounds, cause] : cases) {
    const auto program = lower(model, bounds, true, operators);
    ASSERT_FALSE(program) << bounds;
    EXPECT_EQ(program.error().status, Status::invalid_input);
    EXPECT_THAT(program.error().message, HasSubstr(cause));
  }
}

TEST(Bounds, ReachEveryInputThatSharesTheDimension) {
  const Program program =
      lowered("g (float[N] x, float[N] z) => (float[?] y) { y = Concat<axis = 0>(z, z) }", "x[1..3]");
  EXPECT_EQ(facts_of(program, "y"), "float32[2..6]");
}

TEST(Lower, DropsDeadNodesAndInferenceDropout) {
  const Program program = lowered(R"(g (float[3] x) => (float[3] y, bool[3] mask) {
    dead = Neg(x)
    a = Dropout(x)
    b, mask = Dropout(a)
    r = Relu(b)
    y = Dropout(r) })");
  EXPECT_THAT(running(program), ElementsAre("b", "r"));
  EXPECT_EQ(program.model.values[program.model.main().outputs[0]].name, "r");
}

TEST(Lower, FoldsShapesOnlyOnceTheyAreFixed) {
  const std::string graph = "g (float[N] x) => (int64[1] y) { r = Relu(x) y = Shape(r) }";
  EXPECT_THAT(running(lowered(graph, "x[1..2]")), ElementsAre("r", "y"));
  EXPECT_THAT(running(lowered(graph, "x[2]")), ElementsAre());
}

TEST(Lower, LeavesALargeConstantForCompile) {
  const Program program = lowered(R"(g (float[1] x) => (float[100,100] y) <int64[2] s = {100, 100}> {
    c = ConstantOfShape<value = float[1] {2}>(s)
    n = Neg(c)
    y = Add(x, n) })");
  EXPECT_THAT(labels(program, program.folded), ElementsAre("c", "n"));
  const ValueId folded = program.model.nodes[program.folded[1]].outputs[0];
  EXPECT_FALSE(program.facts[folded].value);
  EXPECT_EQ(Constants::compute(program, operators, 40'000).value()[folded].number(9'999), -2);
  EXPECT_EQ(Constants::compute(program, operators, 39'999).error().status, Status::limit_exceeded);
}

const std::string shared_dequantize = R"(g (uint8[2] x) => (uint8[2] p, uint8[2] q) <float s = {0.5}> {
  d = DequantizeLinear(x, s)
  a = Relu(d)
  b = Neg(d)
  p = QuantizeLinear(a, s)
  q = QuantizeLinear(b, s) })";

TEST(Lower, CopiesADequantizeThatTwoGroupsShare) {
  const Program program = lowered(shared_dequantize);
  ASSERT_EQ(program.quantised_groups.size(), 2U);
  EXPECT_THAT(labels(program, program.quantised_groups[0]), ElementsAre("d", "a", "p"));
  EXPECT_THAT(labels(program, program.quantised_groups[1]), ElementsAre("d", "b", "q"));
  EXPECT_NE(program.quantised_groups[0][0], program.quantised_groups[1][0]);
}

TEST(Lower, GroupsAReluOrClipOnlyIfTheQuantizeMakesItRedundant) {
  const auto group_with = [](const std::string& activation, const std::string& zero_point) {
    const Program program = lowered(
        "g (uint8[2] x) => (uint8[2] y) <float s = {0.5}, uint8 z = {" + zero_point +
        "}, float low = {0}, float six = {6}> { top = Constant<value = float {127.5}>() d = DequantizeLinear(x, s) "
        "a = Neg(d) r = " +
        activation + " y = QuantizeLinear(r, s, z) }");
    return labels(program, program.quantised_groups.empty() ? std::vector<NodeId>() : program.quantised_groups[0]);
  };
  EXPECT_THAT(group_with("Relu(a)", "0"), ElementsAre("d", "a", "r", "y"));
  EXPECT_THAT(group_with("Clip(a, low, top)", "0"), ElementsAre("d", "a", "r", "y"));
  EXPECT_THAT(group_with("Relu(a)", "1"), ElementsAre());
  EXPECT_THAT(group_with("Clip(a, low, six)", "0"), ElementsAre());
}

TEST(Lower, NeverFoldsADequantize) {
  const Program program = lowered(R"(g (float[2] x) => (float[2] y) <int8[2] w = {1, 2}, float s = {0.5}> {
    d = DequantizeLinear(w, s) y = Add(x, d) })");
  EXPECT_THAT(program.folded, ElementsAre());
}

TEST(Lower, OpensTheBoundsOfStateThatGrows) {
  const Program program = lowered(R"(g (float[2,3] x) => (float[?,3] y, int64[?] trips) <int64 n = {4}> {
    y, trips = Loop(n, , x) <body = b (int64 i, bool c, float[?,3] s) => (bool c2, float[?,3] s2, int64 i2) {
      c2 = Identity(c)
      i2 = Identity(i)
      s2 = Concat<axis = 0>(s, x) }> })");
  EXPECT_EQ(facts_of(program, "y"), "float32[2..,3]");
  EXPECT_EQ(facts_of(program, "trips"), "int64[4]");
}

const std::string constant_condition =
    R"(g (float[3] x) => (float[?] y, float[1] k) <bool c = {1}, float[2] w = {1, 2}> {
  y, k = If(c) <
    then_branch = yes () => (float[3] t, float[1] one) { t = Neg(x) one = Constant<value = float[1] {1}>() },
    else_branch = no () => (float[3] e, float[1] two) { e = Add(x, w) two = Constant<value = float[1] {2}>() }> })";

TEST(Lower, IgnoresTheBranchThatCannotRun) {
  const Program program = lowered(constant_condition);
  EXPECT_THAT(running(program), ElementsAre("y", "t"));
  EXPECT_EQ(facts_of(program, "y"), "float32[3]");
}

TEST(FoldedModel, LoadsAgainWithTheSameOutputs) {
  for (const std::string& graph :
       {shared_dequantize, constant_condition, std::string("g (float[3] x) => (float[3] y) { y = Dropout(x) }")}) {
    const Model original = model_of(graph);
    const auto saved = parse_model_bytes(to_onnx_bytes(folded_model(original, lowered(graph), operators).value()));
    ASSERT_TRUE(saved) << saved.error().message;
    ASSERT_EQ(saved->main().outputs.size(), original.main().outputs.size());
    EXPECT_EQ(saved->values[saved->main().outputs[0]].name, original.values[original.main().outputs[0]].name);
  }
}

}  // namespace
}  // namespace fakenpu
