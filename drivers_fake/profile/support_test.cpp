#include "drivers_fake/profile/support.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <set>

#include "drivers_fake/profile/load.h"
#include "sim/graph/walk.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/read/reader.h"
#include "sim/passes/program.h"

namespace fakenpu {
namespace {

using testing::HasSubstr;

template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

Program program_of(const std::string& graph, const std::string& bounds = "", int opset = 21) {
  const std::string text = fmt::format(R"(<ir_version: 10, opset_import: ["" : {}]> g {})", opset, graph);
  return must(lower(must(parse_model_text(text)), bounds, true, *make_all_operators()));
}

std::vector<std::optional<Refusal>> judge(const std::string& profile, const Program& program) {
  return judge_nodes(must(parse_profile(profile)), {program.model, program.facts, nested_nodes(program.model)});
}

// The rule that each node breaks, or "ok".
std::string rules(const std::string& profile, const Program& program) {
  std::string text;
  for (const auto& refusal : judge(profile, program))
    text += (text.empty() ? "" : " ") + (refusal ? refusal->rule : "ok");
  return text;
}

TEST(Support, OperatorsAndNodes) {
  const Program chain = program_of("(float[2] x) => (float[2] y) { a = Relu(x) [second] b = Neg(a) y = Abs(b) }");
  EXPECT_EQ(rules("ops: [Relu, Abs]", chain), "ok ops ok");
  EXPECT_EQ(rules("ops: []", chain), "ops ops ops");
  EXPECT_EQ(rules("{ops: '*', except: [Abs]}", chain), "ok ok except");
  EXPECT_EQ(rules("nodes: [y, second]", chain), "nodes ok ok");
  EXPECT_EQ(rules("{nodes: [a, b, y], ops: [Relu, Neg]}", chain), "ok nodes ops");
  EXPECT_EQ(rules("ops: ['*', {Neg: {rank: 2}}]", chain), "ok rank ok");
  EXPECT_EQ(rules("ops: [other.Relu]", chain), "ops ops ops");
}

TEST(Support, ShapesAreJudgedPerNode) {
  const std::string graph = "(float[N] x) => (float[1] y) { a = Relu(x) s = ReduceSum(a) y = Neg(s) }";
  EXPECT_EQ(rules("{ops: '*', shapes: bounded}", program_of(graph)), "shapes shapes ok");
  EXPECT_EQ(rules("{ops: '*', shapes: bounded}", program_of(graph, "x[1..4]")), "ok ok ok");
  EXPECT_EQ(rules("{ops: '*', shapes: static}", program_of(graph, "x[1..4]")), "shapes shapes ok");
}

TEST(Support, SizeLimitsRefuseOnlyWhenCertain) {
  const std::string graph = "(float[N] x) => (float[N] y) { y = Relu(x) }";
  const std::string limited = "{ops: '*', max_dim: 3, empty_tensors: false}";
  EXPECT_EQ(rules(limited, program_of(graph)), "ok");
  EXPECT_EQ(rules(limited, program_of(graph, "x[3..9]")), "ok");
  EXPECT_EQ(rules(limited, program_of(graph, "x[4..9]")), "max_dim");
  EXPECT_EQ(rules(limited, program_of(graph, "x[0..1]")), "ok");
  EXPECT_EQ(rules(limited, program_of(graph, "x[0]")), "empty_tensors");
}

TEST(Support, OnlyConstantIndexOperandsAreExempt) {
  const std::string strict = "{ops: '*', dtypes: [float32], max_dim: 2}";
  EXPECT_EQ(rules(strict, program_of("(float[2] x) => (float[1,2,1] y) <int64[3] s = {1,2,1}> { y = Reshape(x, s) }")),
            "ok");
  const Program open = program_of("(float[2] x, int64[N] s) => (float[2] y) { r = Reshape(x, s) y = Relu(r) }");
  EXPECT_EQ(rules(strict, open), "dtypes ok");
  EXPECT_EQ(rules("{ops: '*', max_rank: 9}", open), "max_rank max_rank");
}

TEST(Support, ARefusalNamesTheValueAtFault) {
  const Program program = program_of("(float[4] x) => (int64[1,?] y) { y = NonZero(x) }");
  const Refusal refusal = judge("{ops: '*', shapes: static}", program).at(0).value();
  EXPECT_EQ(program.model.values[refusal.value].name, "y");
  EXPECT_EQ(refusal.reason, "\"y\" is int64[1,0..4], and the device needs static shapes");
}

TEST(Support, AbsentAttributesHaveTheirDefaults) {
  const Program conv = program_of("(float[1,1,4,4] x, float[1,1,3,3] w) => (float[1,1,2,2] y) { y = Conv(x, w) }");
  const auto with = [&](const char* attributes) {
    return rules(fmt::format("ops: [Conv: {{attributes: {{{}}}}}]", attributes), conv);
  };
  EXPECT_EQ(with("group: [1], auto_pad: NOTSET, strides: [[1, 1]], pads: [0], kernel_shape: [1, 3]"), "ok");
  EXPECT_EQ(with("group: [2]"), "attributes");
  EXPECT_EQ(with("strides: [[2, 2]]"), "attributes");
  EXPECT_EQ(with("kernel_shape: [5]"), "attributes");

  const std::string softmax = "(float[2,2,2] x) => (float[2,2,2] y) { y = Softmax(x) }";
  EXPECT_EQ(rules("ops: [Softmax: {attributes: {axis: [-1]}}]", program_of(softmax, "", 13)), "ok");
  EXPECT_EQ(rules("ops: [Softmax: {attributes: {axis: [-1]}}]", program_of(softmax, "", 11)), "attributes");
  EXPECT_EQ(rules("ops: [LeakyRelu: {attributes: {alpha: [0.1]}}]",
                  program_of("(float[2] x) => (float[2] y) { a = LeakyRelu<alpha = 0.1>(x) y = LeakyRelu(a) }")),
            "ok attributes");
}

TEST(Support, ControlFlow) {
  const Program program = program_of(R"((float[3] x, bool c) => (float[3] y) {
    t = Abs(x)
    y = If(c) <then_branch = yes () => (float[3] a) { a = Add(t, t) },
               else_branch = no () => (float[3] b) { b = Neg(t) }>
  })");
  EXPECT_EQ(rules("ops: '*'", program), "ok control_flow ok ok");
  EXPECT_EQ(rules("{ops: '*', control_flow: none}", program), "ok control_flow control_flow control_flow");
  EXPECT_EQ(rules("{ops: [Add, Neg], control_flow: whole}", program), "ops ok control_flow control_flow");
  EXPECT_EQ(rules("{nodes: [y], control_flow: whole}", program), "nodes ok control_flow control_flow");
  EXPECT_EQ(rules("{ops: '*', except: [If], control_flow: whole}", program), "ok except control_flow control_flow");
  EXPECT_EQ(judge("{ops: [Add], control_flow: whole}", program).at(1).value().reason,
            "node \"b\" inside: Neg is not supported");
}

TEST(Support, AMillionNodesEachListed) {
  Model model;
  Profile profile;
  profile.all_ops = true;
  profile.nodes.emplace();
  for (int i = 0; i < 1'000'000; ++i) {
    model.main().nodes.push_back(model.nodes.add({.op = "Relu", .name = std::to_string(i)}));
    if (i != 7) profile.nodes->push_back(std::to_string(i));
  }
  const auto refusals = judge_nodes(profile, {model, ValueFacts(), model.main().nodes});
  EXPECT_TRUE(refusals[7]);
  EXPECT_EQ(std::ranges::count_if(refusals, &std::optional<Refusal>::has_value), 1);
}

struct Case {
  const char* profile;
  const char* inputs;
  const char* constants;
  const char* node;
  const char* rule;
};

// probes.txt has the other profiles.
TEST(BundledProfiles, EvaluateTheirConstraints) {
  const char* image = "float[1,2,4,4] x";
  const Case cases[] = {
      {"rknpu", image, "", "Softmax(x)", "ok"},
      {"rknpu", "float[2,4] x", "", "Softmax(x)", "inputs"},
      {"rknpu", image, "", "Abs(x)", "ops"},
      {"bounded", "float[N] x", "", "Relu(x)", "shapes"},
      {"bounded", "double[2] x", "", "Relu(x)", "dtypes"},
  };
  for (const auto& [profile, inputs, constants, node, rule] : cases) {
    const std::string graph = fmt::format("({}) => (int64 n) <{}> {{ y = {} n = Size(y) }}", inputs, constants, node);
    const std::string text = R"(<ir_version: 10, opset_import: ["" : 21]> g )" + graph;
    const Program program = must(lower(must(parse_model_text(text)), "", false, *make_all_operators()));
    const auto refusal = judge(fmt::format("profile: {}", profile), program).at(0);
    EXPECT_EQ(refusal ? refusal->rule : "ok", rule) << profile << ": " << graph << (refusal ? refusal->reason : "");
  }
}

TEST(BundledProfiles, NnapiRefusesOnlySumInResNet50) {
  const char* python = std::getenv("FAKENPU_PYTHON_PREFIX");
  if (python == nullptr) GTEST_SKIP() << "FAKENPU_PYTHON_PREFIX is not set";
  const Model model = must(load_model(
      fmt::format("{}/lib/python3.11/site-packages/onnx/backend/test/data/light/light_resnet50.onnx", python)));
  std::multiset<std::string> reasons;
  for (const auto& refusal : judge("profile: nnapi", must(lower(model, "", true, *make_all_operators())))) {
    if (refusal) reasons.insert(refusal->reason);
  }
  EXPECT_THAT(reasons, testing::AllOf(testing::SizeIs(16), testing::Each("Sum is not supported")));
}

TEST(BundledProfiles, ReadBackExactlyAndSayWhatTheyModel) {
  ASSERT_FALSE(bundled_profiles().empty());
  for (const auto [name, text] : bundled_profiles()) {
    const Profile profile = must(load_profile(std::string(name)));
    EXPECT_EQ(profile.name, name);
    EXPECT_TRUE(must(parse_profile(to_yaml(profile))) == profile) << to_yaml(profile);
    for (const char* words : {"# Source:", "# Left out:", "silicon", "illustrative"})
      EXPECT_THAT(text, HasSubstr(words));
  }
}

}  // namespace
}  // namespace fakenpu
