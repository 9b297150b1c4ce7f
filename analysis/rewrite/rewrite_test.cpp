#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <string_view>
#include <utility>

#include "analysis/rewrite/editor.h"
#include "analysis/rewrite/rewriter.h"
#include "analysis/rewrite/verify.h"
#include "drivers_fake/profile/load.h"
#include "fuzz/reference/reference.h"
#include "scenarios/format/seeded.h"
#include "sim/base/files.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/read/expansions.h"
#include "sim/onnx/read/reader.h"

namespace fakenpu::rewrite {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Model model_of(std::string_view graph, int opset = 17) {
  return parse_model_text(fmt::format("<ir_version: 10, opset_import: [\"\" : {}]> g {}", opset, graph)).value();
}

// Floats from -20 to 20, dense near 0, and positive if the input's name starts with "p".
std::vector<Input> wide_inputs(const Model& model) {
  std::vector<Input> inputs = seeded_run(model, "").value().inputs;
  for (auto& [name, tensor, seed] : inputs) {
    for (std::size_t i = 0; is_float(tensor.dtype()) && i < tensor.size(); ++i) {
      const double number = 1.25 * tensor.number(i) * std::abs(tensor.number(i));
      tensor.set_number(i, name.starts_with('p') ? std::abs(number) : number);
    }
    if (name == "axes") tensor = Tensor::of_integers(DType::int64, {1}, {1});
    if (name == "shape") tensor = Tensor::of_integers(DType::int64, {2}, {3, 4});
  }
  return inputs;
}

TEST(Rewrites, EachComputesWhatItsOperatorDoes) {
  std::vector<std::string> calls = {
      "(float[512] x) => (y) { y = HardSigmoid<alpha = 0.3, beta = 0.4>(x) }",
      "(float[512] x, float low, float p) => (y) { y = Clip(x, low, p) }",
      "(float[512] x, float low) => (y) { y = Clip(x, low) }",
      "(float[512] x, float high) => (y) { y = Clip(x, , high) }",
      "(float[512] x) => (y) { y = LeakyRelu<alpha = 1.5>(x) }",
      "(float[512] x) => (y) { y = Elu<alpha = 0.7>(x) }",
      "(float[512] p) => (y) { y = Sqrt(p) }",
      "(float[64] a, float[64] b, float[1] c, float d) => (y) { y = Sum(a, b, c, d) }",
      "(float[2,3,8] x, float[8] s) => (y) { y = LayerNormalization<epsilon = 0.5>(x, s) }",
      "(float[2,3,8] x, float[8] s, float[8] b) => (y) { y = LayerNormalization(x, s, b) }",
      "(float[2,3,4,4] x, float[3] s, float[3] b) => (y) { y = InstanceNormalization(x, s, b) }",
      R"((float[2,3,4] x, float[3] s, float[3] b, float[3] m, float[3] p) => (y) {
           y = BatchNormalization<momentum = 0.5>(x, s, b, m, p) })",
      "(float[3,4] a, float[4,5] b) => (y) { y = MatMul(a, b) }",
      "(float[3,4] a, float[4,5] b, float[5] c) => (y) { y = Gemm(a, b, c) }",
      "(float[3,4] a, float[4,4] b, float[4] c) => (y) { y = Gemm<transB = 1>(a, b, c) }",
      "(float[2,3,4,4] x) => (y) { y = GlobalAveragePool(x) }",
      "(float[2,3,4,4] x) => (y) { y = GlobalMaxPool(x) }",
      "(float[2,3,4] x) => (y) { y = Flatten<axis = 2>(x) }",
      "(float[2,1,4] x, int64[1] axes) => (y) { y = Squeeze(x, axes) }",
      "(float[2,4] x, int64[1] axes) => (y) { y = Unsqueeze(x, axes) }",
      "(float[2,1,4] x, int64[2] shape) => (y) { y = Expand(x, shape) }",
      "(int8[3,3] x, float p) => (y) { y = DequantizeLinear(x, p) }",
      "(uint8[3,3,3] x, float[3] p, uint8[3] z) => (y) { y = DequantizeLinear<axis = -2>(x, p, z) }"};
  for (const char* op :
       {"HardSwish", "Relu", "Selu", "Softplus", "Sigmoid", "Tanh", "Erf", "Neg", "Reciprocal", "Abs", "Ceil", "Cos"})
    calls.push_back(fmt::format("(float[512] x) => (y) {{ y = {}(x) }}", op));
  for (const char* op : {"PRelu", "Sum", "Mean", "Max", "Min", "Sub", "Div"})
    calls.push_back(fmt::format("(float[8,64] a, float[64] b) => (y) {{ y = {}(a, b) }}", op));
  for (const char* op : {"Sum", "Mean", "Max", "Min"})
    calls.push_back(fmt::format("(float[8,64] a, float[64] b, float[8,1] c) => (y) {{ y = {}(a, b, c) }}", op));

  const auto operators = make_all_operators();
  const std::string text = read_file("analysis/rewrite/rewrites.onnxtxt", SIZE_MAX).value();
  const Expansions all = Expansions::parse(text).value();
  const Expansions of_onnx = Expansions::parse("").value();
  const auto result_of = [&](const Model& model, const std::vector<Input>& inputs) {
    return run_reference(model, inputs, {}, *operators).values[model.main().outputs[0]];
  };
  std::size_t tried = 0;
  for (const std::string& graph : calls) {
    SCOPED_TRACE(graph);
    const Model call = model_of(graph, 18);
    const std::vector<Input> inputs = wide_inputs(call);
    const Tensor expected = result_of(call, inputs);
    ASSERT_TRUE(expected);
    for (const Model& body : all.of(call) | std::views::drop(of_onnx.of(call).size())) {
      ++tried;
      const Tensor actual = result_of(body, inputs);
      ASSERT_EQ(actual.shape(), expected.shape());
      for (std::size_t i = 0; i < expected.size(); ++i)
        ASSERT_NEAR(actual.number(i), expected.number(i), 1e-5 * (1 + std::abs(expected.number(i))));
    }
  }
  const auto is_signature = [](auto line) { return std::string_view(line).contains(") => ("); };
  EXPECT_EQ(tried, std::ranges::count_if(std::views::split(text, '\n'), is_signature));
}

std::vector<std::string> rewritten(std::string_view graph, std::string_view profile, int opset = 17) {
  const auto operators = make_all_operators();
  const Program program = lower(model_of(graph, opset), "", true, *operators).value();
  Rewriter rewriter(*operators);
  const Piece* piece = rewriter.rewrite(program, NodeId(0), parse_profile(profile, "profile").value());
  return piece != nullptr ? piece->ops : std::vector<std::string>{"none"};
}

TEST(Rewriter, TakesTheShortestAlternativeThatTheDeviceHas) {
  constexpr std::string_view gate = "(float[4] x) => (y) { y = HardSigmoid(x) }";
  EXPECT_THAT(rewritten(gate, "ops: [Mul, Add, Clip]"), ElementsAre("Mul", "Add", "Clip"));
  EXPECT_THAT(rewritten(gate, "ops: [Mul, Add, {Clip: {require: {only from -1: in1.values == -1}}}]"),
              ElementsAre("Mul", "Add", "Clip", "Mul", "Add"));
  EXPECT_THAT(rewritten(gate, "ops: [Mul, Add]"), ElementsAre("none"));
}

TEST(Rewriter, RewritesWhatIsRefusedInOnnxsOwnBody) {
  EXPECT_THAT(rewritten("(float[4] x) => (y) { y = Mish(x) }", "ops: [Mul, Softplus, Tanh]", 18),
              ElementsAre("Softplus", "Tanh", "Mul"));
  EXPECT_THAT(rewritten("(float[4] x) => (y) { y = Mish(x) }", "ops: [Mul, Softplus, Sigmoid, Add, Sub]", 18),
              ElementsAre("Softplus", "Add", "Sigmoid", "Add", "Sub", "Mul"));
}

TEST(Rewriter, LeavesANodeThatNoRewriteFits) {
  EXPECT_THAT(rewritten("(float[1,2,3,3,3] x) => (y) { y = GlobalAveragePool(x) }", "ops: [ReduceMean]"),
              ElementsAre("none"));
  EXPECT_THAT(rewritten("(float[2,2,4] a, float[2,4,3] b) => (y) { y = MatMul(a, b) }", "ops: [Reshape, Gemm]"),
              ElementsAre("none"));
  EXPECT_THAT(rewritten("(float[2,2] a, float[2,2] b, float[2] c) => (y) { y = Gemm<alpha = 2.0>(a, b, c) }",
                        "ops: [MatMul, Add]"),
              ElementsAre("none"));
}

// The first node of the graph gives way to the piece.
Check checked(std::string_view graph, std::string_view piece) {
  const Scenario original{.model = model_of(graph)};
  Editor editor(original.model);
  editor.replace(NodeId(0), model_of(piece));
  const Model changed = std::move(editor).finish();
  const Model* models[] = {&changed};
  return run_against_original(original, models, *make_all_operators()).value().at(0);
}

constexpr std::string_view nearly_twice =
    "(float[?] a, float[?] b) => (y) { k = Constant<value_float = 2.000001>()  y = Mul(a, k) }";
constexpr std::string_view not_twice =
    "(float[?] a, float[?] b) => (y) { k = Constant<value_float = 2.001>()  y = Mul(a, k) }";

TEST(Verify, TellsRoundingFromAWrongRewrite) {
  constexpr std::string_view graph = "(float[64] x) => (y) { d = Add(x, x)  y = Relu(d) }";
  EXPECT_EQ(checked(graph, nearly_twice).outcome, Check::Outcome::agrees);
  EXPECT_EQ(checked(graph, not_twice).outcome, Check::Outcome::differs);
}

TEST(Verify, SeesAnErrorThatALaterNodeHides) {
  EXPECT_EQ(checked("(float[64] x) => (y) { d = Add(x, x)  y = ArgMax(d) }", not_twice).outcome,
            Check::Outcome::differs);
}

TEST(Verify, SeesRoundingThatALaterNodeMagnifies) {
  EXPECT_EQ(checked("(float[64] x) => (y) { d = Add(x, x)  e = Sub(d, x)  y = Sub(e, x) }", nearly_twice).outcome,
            Check::Outcome::differs);
}

TEST(Verify, SaysWhereRoundingTipsAChoice) {
  const Check check = checked("(float[64] x) => (y) { d = Add(x, x)  f = Floor(d)  y = Neg(f) }", nearly_twice);
  EXPECT_EQ(check.outcome, Check::Outcome::agrees);
  EXPECT_THAT(check.words, HasSubstr("rounding tips node \"f\" (Floor)"));
}

TEST(Verify, IsNoProofWithoutAFiniteValue) {
  EXPECT_EQ(checked("(float[4] x) => (y) <float[1] k = {nan}> { y = Add(x, k) }",
                    "(float[?] a, float[?] b) => (y) { y = Mul(a, b) }")
                .outcome,
            Check::Outcome::not_run);
}

}  // namespace
}  // namespace fakenpu::rewrite
