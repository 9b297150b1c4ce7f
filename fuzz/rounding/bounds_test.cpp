#include "fuzz/rounding/bounds.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>

#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/read/reader.h"

namespace fakenpu::rounding {
namespace {

using enum Comparison::Outcome;
using Numbers = std::vector<double>;

// A model with the one input `x`, whose shape is fixed.
class Example {
 public:
  Example(std::string_view graph, const Numbers& x, Precision precision = Precision::own_type) {
    static const std::unique_ptr<Operators> operators = make_all_operators();
    Result<Model> model = parse_model_text(fmt::format("<ir_version: 10, opset_import: [\"\" : 21]> g {}", graph));
    if (!model) throw std::runtime_error(model.error().message);
    scenario_.model = std::move(*model);
    const Value& input = scenario_.model.values[scenario_.model.main().inputs[0]];
    Shape shape;
    for (const DeclaredDim& dim : *input.dims) shape.push_back(*dim.size);
    scenario_.runs.push_back({.inputs = {{"x", Tensor::of_numbers(input.dtype, shape, x)}}});
    reference_ = run_reference(scenario_.model, scenario_.runs[0].inputs, scenario_.options, *operators);
    bounds.emplace(scenario_, 0, reference_, *operators, Precisions(scenario_.model.nodes.size(), precision));
  }

  Comparison::Outcome given(const Numbers& numbers, std::size_t output = 0) {
    return bounds->compare(output, Tensor::of_numbers(expected(output).dtype(), expected(output).shape(), numbers))
        .outcome;
  }

  const Tensor& expected(std::size_t output) const { return reference_.values[scenario_.model.main().outputs[output]]; }

  std::optional<OutputBounds> bounds;

 private:
  Scenario scenario_;
  Reference reference_;
};

TEST(Rounding, ExactArithmeticStaysExact) {
  Example sums("(float[3] x) => (float y) { t = Mul(x, x)  y = MatMul(t, x) }", {100, 200, 3});
  EXPECT_EQ(sums.given({9000027}), agrees);
  EXPECT_EQ(sums.given({9000028}), wrong_value);
  Example halving("(float[1] x) => (float[1] y) <float c = {2}> { t = Div(x, c)  y = Floor(t) }", {6});
  EXPECT_EQ(halving.given({2}), wrong_value);
  Example integers("(int64[1] x) => (int64[1] y) { y = Mul(x, x) }", {0x1p30});
  EXPECT_EQ(integers.bounds->compare(0, Tensor::of_integers(DType::int64, {1}, {(1LL << 60) + 1})).outcome,
            wrong_value);
}

TEST(Rounding, EachElementHasItsOwnScale) {
  Example example("(float[2] x) => (float[2] y, float[2] z) <float k = {6400.1}> { y = Exp(x)  z = Mul(y, k) }",
                  {-10, 10});
  EXPECT_EQ(example.given({std::exp(-10) * (1 + 1e-6), std::exp(10) * (1 - 1e-6)}), agrees);
  EXPECT_EQ(example.given({std::exp(-10) * 1.001, std::exp(10)}), wrong_value);
  const double bound = example.bounds->compare(0, Tensor::of_numbers(DType::float32, {2}, {1, 1})).bound;
  EXPECT_GT(bound, std::exp(-10) * 1e-6);
  EXPECT_LT(bound, std::exp(-10) * 1e-4);
}

TEST(Rounding, ASumThatCancelsKeepsTheErrorOfItsTerms) {
  Example example("(float[3] x) => (float[1] y) { y = ReduceSum(x) }", {1000.1, 0.3, -1000.1});
  EXPECT_EQ(example.given({0.3001}), agrees);
  EXPECT_EQ(example.given({0.32}), wrong_value);
}

TEST(Rounding, NormalisingEqualValuesLosesDigitsInThatRowOnly) {
  Example example(
      "(float[2,2] x) => (float[2,2] y) <float[2] c = {1, 1}> { t = Tanh(x)  y = LayerNormalization(t, c) }",
      {3, 3, -1, 1});
  const double low = example.expected(0).number(2), high = example.expected(0).number(3);
  EXPECT_EQ(example.given({1e-4, 1e-4, low, high}), agrees);
  EXPECT_EQ(example.given({0.1, 0, low, high}), wrong_value);
  EXPECT_EQ(example.given({0, 0, low, high + 1e-4}), wrong_value);
}

TEST(Rounding, AJumpMovesOnlyElementsAtItsEdgeAndByOneStep) {
  Example floor("(float[2] x) => (float[2] y) <float c = {0.1}> { t = Mul(x, c)  y = Floor(t) }", {30, 35});
  EXPECT_EQ(floor.given({2, 3}), agrees);
  for (const Numbers& wrong : {Numbers{1, 3}, {4, 3}, {2.5, 3}, {3, 2}}) EXPECT_EQ(floor.given(wrong), wrong_value);

  Example levels("(float[2] x) => (uint8[2] y) <float s = {0.1}> { y = QuantizeLinear(x, s) }", {0.25, 0.52});
  EXPECT_EQ(levels.given({2, 5}), agrees);
  EXPECT_EQ(levels.given({3, 5}), agrees);
  EXPECT_EQ(levels.given({4, 5}), wrong_value);
  EXPECT_EQ(levels.given({2, 4}), wrong_value);
}

TEST(Rounding, AnIntegerKernelMayRoundATieEitherWay) {
  Example example("(float[2] x) => (uint8[2] y) <float s = {2}, uint8 z = {129}> { y = QuantizeLinear(x, s, z) }",
                  {5, 4.5});
  EXPECT_EQ(example.given({132, 131}), agrees);
  EXPECT_EQ(example.given({131, 132}), wrong_value);
}

TEST(Rounding, AQuantisedSoftmaxMayLoseOnePartIn255) {
  Example example(
      "(float[2] x) => (uint8[2] y) <float s = {0.0039215686}> { t = Softmax(x)  y = QuantizeLinear(t, s) }",
      {2.99, 0});
  EXPECT_EQ(example.given({242, 12}), agrees);
  EXPECT_EQ(example.given({243, 11}), wrong_value);
  EXPECT_EQ(example.given({230, 12}), wrong_value);
}

TEST(Rounding, AFewLevelsMayStrayBehindSeveralQuantisedLayers) {
  const auto with_layers = [](const std::string& last) {
    return fmt::format(R"((float[128,1] x) => (uint8[128,1] y) <float s = {{1}}, float[1,1] w = {{1}}> {{
        q = QuantizeLinear(x, s)  d = DequantizeLinear(q, s)  a = MatMul(d, w)
        r = QuantizeLinear(a, s)  e = DequantizeLinear(r, s)  b = {}  y = QuantizeLinear(b, s) }})",
                       last);
  };
  const auto starting = [](Numbers numbers) {
    numbers.resize(128, 20);
    return numbers;
  };
  // Only the first element is at an edge.
  Example deep(with_layers("MatMul(e, w)"), starting({10.5}));
  EXPECT_EQ(deep.given(starting({10, 21, 19})), agrees);
  EXPECT_EQ(deep.given(starting({10, 21, 19, 21})), wrong_value);
  EXPECT_EQ(deep.given(starting({10, 30})), wrong_value);
  EXPECT_EQ(Example(with_layers("MatMul(e, w)"), starting({10})).given(starting({10, 21})), wrong_value);
  EXPECT_EQ(Example(with_layers("Relu(e)"), starting({10.5})).given(starting({10, 21})), wrong_value);
}

TEST(Rounding, ArgMaxMayPickEitherOfTwoCloseScores) {
  Example example("(float[4] x) => (int64[1] y, float[4] t) { t = Sigmoid(x)  y = ArgMax(t) }", {1, 0, 0.5, 1.0000001});
  EXPECT_EQ(example.given({0}), agrees);
  EXPECT_EQ(example.given({3}), agrees);
  EXPECT_EQ(example.given({2}), wrong_value);
  EXPECT_EQ(example.given({0.73, 0.5, 0.62, 0.73}, 1), wrong_value);
}

TEST(Rounding, CloseNumbersMayBeEqual) {
  Example example("(float[3] x) => (bool[3] y) <float c = {0.7310587}> { t = Sigmoid(x)  y = Equal(t, c) }", {1, 2, 3});
  EXPECT_EQ(example.given({1, 0, 0}), agrees);
  EXPECT_EQ(example.given({0, 0, 0}), agrees);
  EXPECT_EQ(example.given({0, 1, 0}), wrong_value);
}

TEST(Rounding, AnEdgeMayDecideABranch) {
  Example example(R"((float x) => (float y) <float c = {0.1}, float d = {3}> {
      t = Mul(x, c)  p = Less(t, d)
      y = If(p) <then_branch = a () => (float u) { u = Neg(x) }, else_branch = b () => (float v) { v = Abs(x) }> })",
                  {30});
  EXPECT_EQ(example.given({30}), agrees);
  EXPECT_EQ(example.given({-30}), agrees);
  EXPECT_EQ(example.given({0}), wrong_value);
}

TEST(Rounding, AnEdgeMayDecideAShape) {
  Example example(R"((float[3] x) => (int64[1,N] y) <float c = {0.1}, float d = {3}> {
      t = Mul(x, c)  p = Less(t, d)  y = NonZero(p) })",
                  {1, 50, 30});
  const auto outcome = [&](const std::vector<std::int64_t>& found) {
    return example.bounds->compare(0, Tensor::of_integers(DType::int64, {1, std::ssize(found)}, found)).outcome;
  };
  EXPECT_EQ(outcome({0}), agrees);
  EXPECT_EQ(outcome({0, 2}), agrees);
  EXPECT_EQ(outcome({1}), wrong_value);
  EXPECT_EQ(outcome({0, 1}), wrong_shape);
  EXPECT_EQ(outcome({0, 1, 2}), wrong_shape);
}

TEST(Rounding, FloatsInAShapeThatFewSamplesHaveAreNotHeldToThose) {
  Example example(
      "(float[3] x) => (float[1,N] y) { s = Sigmoid(x)  at = NonZero(s)  f = Cast<to = 1>(at)  y = Sqrt(f) }",
      {-29, 0, 0});
  EXPECT_EQ(example.bounds->compare(0, Tensor::of_numbers(DType::float32, {1, 2}, {1, std::sqrt(2.0)})).outcome,
            unbounded);
  EXPECT_EQ(example.bounds->compare(0, Tensor::of_numbers(DType::float32, {1, 1}, {1})).outcome, wrong_shape);
}

TEST(Rounding, NorAreTheyInTheShapeOfTheReference) {
  Example example(R"((float[2] x) => (float[1,N] y) <float c = {3.25}> {
      t = Tanh(x)  at = NonZero(t)  f = Cast<to = 1>(at)  s = Mul(f, c)  y = Sigmoid(s) })",
                  {0, 1});
  EXPECT_EQ(example.given({example.expected(0).number(0) + 0x1p-24}), unbounded);
}

TEST(Rounding, Float16MayOverflowOrBeComputedInFloat32) {
  Example example("(float16[2] x) => (float16[2] y) { s = Mul(x, x)  v = ReduceMean(s)  d = Sqrt(v)  y = Div(x, d) }",
                  {400, -400});
  EXPECT_EQ(example.given({1, -1}), agrees);
  EXPECT_EQ(example.given({0, 0}), agrees);
  EXPECT_EQ(example.given({3, -1}), wrong_value);
}

TEST(Rounding, APartialSumMayOverflowInHalfPrecision) {
  constexpr std::string_view graph = "(float[3] x) => (float[1] y) { y = ReduceSum(x) }";
  EXPECT_EQ(Example(graph, {40000, 40000, -60000}, Precision::half).given({HUGE_VAL}), agrees);
  EXPECT_EQ(Example(graph, {20000, 20000, -20000}, Precision::half).given({HUGE_VAL}), wrong_value);
}

TEST(Rounding, HalfPrecisionIsAllowedOnlyWhereItIsStated) {
  constexpr std::string_view graph = "(float[3] x) => (float[3] y) { t = Neg(x)  y = Abs(t) }";
  const Numbers x{0.1, 3, 1e5}, in_half{0.0999755859375, 3, HUGE_VAL};
  EXPECT_EQ(Example(graph, x).given(in_half), wrong_value);
  Example half(graph, x, Precision::half);
  EXPECT_EQ(half.given(in_half), agrees);
  EXPECT_EQ(half.given({0.101, 3, 1e5}), wrong_value);
  EXPECT_EQ(half.given({0.1, 3.002, 1e5}), wrong_value);
  EXPECT_EQ(half.given({0.1, HUGE_VAL, 1e5}), wrong_value);
}

TEST(Rounding, KernelsThatGiveTheSameBitsLeaveNoRoom) {
  constexpr std::string_view graph = "(float[1] x) => (float[1] y) { y = Exp(x) }";
  EXPECT_EQ(Example(graph, {0}).given({1 + 0x1p-23}), agrees);
  EXPECT_EQ(Example(graph, {0}, Precision::same_bits).given({1 + 0x1p-23}), wrong_value);
}

TEST(Rounding, AnOutputThatRoundingDecidesIsNotCompared) {
  Example example(R"((float[1] x) => (float[1] y) <float c = {0.1}, float d = {3.0000002}> {
      t = Mul(x, c)  u = Sub(t, d)  y = Reciprocal(u) })",
                  {30});
  EXPECT_EQ(example.given({1e9}), unbounded);
}

}  // namespace
}  // namespace fakenpu::rounding
