// Conditions, quantised groups and the names of operators, as a profile's author meets them.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "drivers_fake/profile/load.h"
#include "drivers_fake/profile/support.h"
#include "sim/graph/walk.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/read/reader.h"
#include "sim/passes/program.h"

namespace fakenpu {
namespace {

Program lowered_graph(const std::string& graph) {
  const Model model = parse_model_text(R"(<ir_version: 10, opset_import: ["" : 21]> g )" + graph).value();
  return lower(model, "", true, *make_all_operators()).value();
}

// The rule that each node breaks, or "ok"; or why the profile is refused.
std::string broken_rules(const std::string& text, const Program& program) {
  const Result<Profile> profile = parse_profile(text);
  if (!profile) return profile.error().message;
  EXPECT_TRUE(parse_profile(to_yaml(*profile)) == *profile) << to_yaml(*profile);
  const std::vector<NodeId> nodes = nested_nodes(program.model);
  std::string found;
  for (const auto& refusal : judge_nodes(*profile, {program.model, program.facts, nodes, program.quantised_groups})) {
    found += (found.empty() ? "" : " ") + (refusal ? refusal->rule : "ok");
  }
  return found;
}

std::string conv_under(const std::string& condition) {
  static const Program conv = lowered_graph(
      "(float[N,2,4,6] x) => (float[N,1,2,6] y) <float[1,2,1,1] w = {0.1, 3}> { y = Conv<strides = [2, 1]>(x, w) }");
  return broken_rules(fmt::format("ops: [Conv: {{require: {{why: \"{}\"}}}}]", condition), conv);
}

std::string reason_for_relu_under(const std::string& choices) {
  const Program relu = lowered_graph("(float[1,2] x) => (y) { y = Relu(x) }");
  const Profile profile = parse_profile(fmt::format("ops: [Relu: {{any_of: [{}]}}]", choices)).value();
  return judge_nodes(profile, {relu.model, relu.facts, relu.model.main().nodes, {}}).at(0).value().reason;
}

TEST(AnyOf, GivesOnePlainReason) {
  EXPECT_EQ(reason_for_relu_under("{inputs: {0: {dtypes: [uint8]}}}, {inputs: {0: {dtypes: [int8]}}}, {min_opset: 22}"),
            "\"x\" is float32[1,2], and input 0 must be quantised to uint8 or int8");
  EXPECT_EQ(reason_for_relu_under("{rank: 3}, {rank: 4}"), "\"x\" is float32[1,2], and must have rank 3 or 4");
  EXPECT_EQ(reason_for_relu_under("{rank: 3}, {rank: 2, require: {it must be wide: in0.size > 9}}, {rank: 4}"),
            "it must be wide");
}

TEST(Conditions, HoldForEveryElement) {
  for (const char* condition :
       {"1 + 2 * 3 == 7 and (1 + 2) * 3 == 9 and 7 % 4 == 3 and 1 - 1 - 1 == -1", "1 == 1 or 1 == 2 and 2 == 3",
        "in0.shape[1:] == [2, 4, 6]", "in0.shape[-2:] / strides == out0.shape[2:]", "in1.values == [0.1, 3]",
        "inputs.rank == 4 and inputs.count == 2", "group == 1 and auto_pad == 'NOTSET' and opset == 21",
        "in0.dtype in [float16, float32]", "max(in0.shape) == 6 and min(in0.shape) == 2 and sum(strides) == 3",
        "in2.rank == 9 and in0.shape[7] == 9 and not in2.present", "in1.constant and in0.graph_input",
        "out0.graph_output and out0.producer == Conv", "whole(1 / in1.values[0])"}) {
    EXPECT_EQ(conv_under(condition), "ok") << condition;
  }
  for (const char* condition : {"strides == 1", "strides != 1", "strides == [2, 1, 1]", "in0.shape[0] == 1",
                                "in0.shape[0] != 1", "in0.size > 0", "known(in0.shape)", "inputs.constant",
                                "in0.computed", "not 1 == 1", "whole(in1.values)", "in1.values[0] > 0.1"}) {
    EXPECT_EQ(conv_under(condition), "require") << condition;
  }
}

TEST(Conditions, MistakesAreFoundOnReading) {
  const std::pair<std::string, const char*> mistakes[] = {
      {"in0.rnak == 4", "unknown field \"rnak\" (did you mean \"rank\"?)"},
      {"stride == 1", "did you mean \"strides\""},
      {"in0.dtype == flaot32", "did you mean \"float32\""},
      {"in0 == 1", "needs a field"},
      {"in0.rank = 4", "expected an operator or the end at \"= 4\""},
      {"1 < in0.rank < 4", "expected an operator or the end"},
      {"(1 == 1", "expected ) at the end"},
      {"auto_pad == 'VALID", "expected ' at the end"},
      {"", "expected a number"},
      {"in0.writer == Conv", "a node needs a field"},
      {"out0.readers.out0.rnak == 1", "unknown field \"rnak\""},
      {"abs(1)", "unknown function"},
      {std::string(100'000, '('), "levels of nesting"}};
  for (const auto& [condition, message] : mistakes) EXPECT_THAT(conv_under(condition), testing::HasSubstr(message));
}

Program quantised_matmul(const char* ending) {
  return lowered_graph(fmt::format(R"((int8[1,2] x) => (int8[1,1] y)
    <float s = {{0.5}}, int8 z = {{0}}, int8 lowest = {{-128}}, int8[2,1] w = {{1, 2}}> {{
    a = DequantizeLinear(x, s, z) b = DequantizeLinear(w, s, z) m = MatMul(a, b) {} }})",
                                   ending));
}

TEST(QuantisedGroups, AreJudgedByTheirQuantisedTensors) {
  const Program group = quantised_matmul("r = Relu(m) y = QuantizeLinear(r, s, lowest)");
  EXPECT_EQ(broken_rules("{ops: '*', dtypes: [int8]}", group), "ok ok ok ok ok");
  EXPECT_EQ(broken_rules("{ops: '*', dtypes: [float32]}", group), "dtypes dtypes dtypes dtypes dtypes");
  EXPECT_EQ(broken_rules("ops: ['*', MatMul: {constant: [1]}]", group), "ok ok ok ok ok");
  EXPECT_EQ(broken_rules("ops: ['*', MatMul: {quantised: []}]", group), "ok ok quantised ok ok");

  const Program apart = quantised_matmul("r = Relu(m) y = QuantizeLinear(r, s, z)");
  EXPECT_EQ(broken_rules("{ops: '*', dtypes: [int8]}", apart), "dtypes dtypes dtypes dtypes dtypes");
  EXPECT_EQ(broken_rules("ops: ['*', MatMul: {constant: [1]}]", apart), "ok ok constant ok ok");
  EXPECT_EQ(broken_rules("ops: ['*', MatMul: {quantised: []}]", apart), "ok ok ok ok ok");
}

TEST(QuantisedGroups, AFusedOneIsJudgedByItsOperatorAlone) {
  const Program group = quantised_matmul("y = QuantizeLinear(m, s, z)");
  EXPECT_EQ(broken_rules("{ops: [MatMul], fuses: [MatMul]}", group), "ok ok ok ok");
  EXPECT_EQ(broken_rules("{ops: [MatMul]}", group), "ops ops ok ops");
  EXPECT_EQ(broken_rules("{ops: [MatMul: {constant: [1]}], fuses: [MatMul: {rank: 3}]}", group),
            "ops ops constant ops");
}

std::string error_for(const std::string& text) {
  const Result<Profile> profile = parse_profile(text);
  if (profile) {
    EXPECT_TRUE(parse_profile(to_yaml(*profile)) == *profile) << text;
  }
  return profile ? "" : profile.error().message;
}

TEST(OperatorNames, SlipsInKnownDomainsAreRefused) {
  const std::pair<const char*, const char*> slips[] = {
      {"ops: [com.microsoft.Gleu]", "com.microsoft.Gelu"},
      {"{ops: '*', except: [ai.onnx.ml.ZipMpa]}", "ai.onnx.ml.ZipMap"},
      {"{ops: '*', fuses: [com.microsoft.matmulnbits]}", "com.microsoft.MatMulNBits"},
      {"{ops: '*', faults: [{at: query, kind: error, op: com.microsoft.MultiHaedAttention}]}",
       "com.microsoft.MultiHeadAttention"},
      {"ops: [com.microsfot.Gelu]", "com.microsoft.Gelu"},
      {"ops: [com.microsoft.LayerNormalization]", "LayerNormalization"}};
  for (const auto& [text, meant] : slips) {
    EXPECT_THAT(error_for(text), testing::HasSubstr(fmt::format("(did you mean \"{}\"?)", meant)));
  }
}

TEST(OperatorNames, OwnDomainsAndNewerOperatorsAreFree) {
  for (const char* text :
       {"ops: [my.ops.Gleu, com.example.Gelu]", "ops: [SimplifiedLayerNormalization]",
        "ops: [com.microsoft.MatMulNBitsMlp, com.microsoft.Hyperdrive]",
        "{ops: [com.microsoft.Gelu2, Gelu3, ssd.New], other_ops: [com.microsoft.Gelu2, Gelu3, ssd.New]}"}) {
    EXPECT_EQ(error_for(text), "");
  }
}

}  // namespace
}  // namespace fakenpu
