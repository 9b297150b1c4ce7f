#include "fuzz/campaign/input_search.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "fuzz/generate/generator.h"
#include "fuzz/reference/reference.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/read/reader.h"

namespace fakenpu {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The names of the inputs say nothing. `a` are tokens, `b` their mask, `c` their positions, and `d` and `e` a cache.
constexpr std::string_view decoder_body = R"( => (float[] y)
  <float[5,2] words = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, float one = {1}, int64[1] at1 = {1}, int64[1] at2 = {2}> {
  x = Gather(words, a)
  place = Cast<to = 1>(c)
  column = Unsqueeze(place, at2)
  angle = Mul(column, one)
  turn = Cos(angle)
  q = Mul(x, turn)
  cache = Add(d, e)
  keys = Concat<axis = 1>(cache, q)
  k = Transpose<perm = [0, 2, 1]>(keys)
  scores = MatMul(q, k)
  m = Cast<to = 1>(b)
  hidden = Sub(one, m)
  row = Unsqueeze(hidden, at1)
  y = Sub(scores, row)
})";

class InputsOfAModel : public testing::Test {
 protected:
  void search(std::string_view inputs, std::string_view rest, const std::string& bounds = "") {
    const std::string text = R"(<ir_version: 10, opset_import: ["" : 21]> g )" + std::string(inputs).append(rest);
    given_ = {.model = parse_model_text(text).value(), .options = {.bounds = bounds}};
    found_ = search_inputs(given_, *operators_);
  }

  // The inputs of the runs of some cases. The model must run on all.
  std::vector<std::vector<Tensor>> drawn(std::uint64_t cases = 60) {
    const GeneratorOptions options{.around = given_,
                                   .input_rules = std::make_shared<generation::InputRules>(found_.rules)};
    std::vector<std::vector<Tensor>> all;
    for (std::uint64_t index = 0; index < cases; ++index) {
      for (const auto& run : generate(1, index, options, *operators_).runs) {
        const Reference reference = run_reference(given_.model, run.inputs, {}, *operators_);
        EXPECT_EQ(reference.misfit, std::nullopt);
        for (const auto& failure : reference.failures) ADD_FAILURE() << failure.error.message;
        all.emplace_back();
        for (const Input& input : run.inputs) all.back().push_back(input.tensor);
      }
    }
    return all;
  }

  void expect_plausible_decoder_inputs() {
    std::set<std::int64_t> tokens, mask, batches, lengths, pasts;
    int in_line = 0;
    const auto runs = drawn();
    for (const std::vector<Tensor>& run : runs) {
      const std::int64_t length = run[0].shape()[1];
      const std::int64_t past = run[3].shape()[1];
      ASSERT_EQ(run[1].shape()[1], past + length);
      tokens.insert_range(run[0].as<std::int64_t>());
      mask.insert_range(run[1].as<std::int64_t>());
      ASSERT_EQ(run[2].integer(length - 1), run[2].integer(0) + length - 1);
      in_line += run[2].integer(0) == past ? 1 : 0;
      batches.insert(run[0].shape()[0]);
      lengths.insert(length);
      pasts.insert(past);
    }
    EXPECT_THAT(tokens, ElementsAre(0, 1, 2, 3, 4));
    EXPECT_THAT(mask, ElementsAre(0, 1));
    EXPECT_GT(2 * in_line, std::ssize(runs));
    for (const auto& sizes : {batches, lengths, pasts}) EXPECT_GE(sizes.size(), 4);
  }

  std::unique_ptr<Operators> operators_ = make_all_operators();
  Scenario given_;
  InputSearch found_;
};

TEST_F(InputsOfAModel, ADecoderGetsAMaskAsLongAsItsCacheAndItsTokens) {
  search("(int64[B,S] a, int64[B,T] b, int64[B,S] c, float[B,P,2] d, float[B,P,2] e)", decoder_body);
  expect_plausible_decoder_inputs();
}

TEST_F(InputsOfAModel, AlsoInsideBoundsWhoseEndsDoNotAddUp) {
  search("(int64[B,S] a, int64[B,T] b, int64[B,S] c, float[B,P,2] d, float[B,P,2] e)", decoder_body,
         "a[1..4,1..8],b[1..4,9..16],d[1..4,3..12,2]");
  expect_plausible_decoder_inputs();
}

TEST_F(InputsOfAModel, SizesWithoutNamesAgreeToo) {
  search("(int64[?,?] a, int64[?,?] b, int64[?,?] c, float[?,?,2] d, float[?,?,2] e)", decoder_body);
  for (const std::vector<Tensor>& run : drawn()) EXPECT_EQ(run[1].shape()[1], run[0].shape()[1] + run[3].shape()[1]);
}

TEST_F(InputsOfAModel, AMaskThatMayBeTooLongIsNot) {
  search("(float[S] x, float[P] past, float[T] m)", R"( => (float[] y) <int64[1] zero = {0}> {
    all = Concat<axis = 0>(past, x)  n = Shape(all)  part = Slice(m, zero, n)  y = Mul(all, part) })");
  std::set<std::size_t> lengths;
  for (const std::vector<Tensor>& run : drawn()) {
    EXPECT_EQ(run[2].size(), run[0].size() + run[1].size());
    lengths.insert(run[2].size());
  }
  EXPECT_GT(lengths.size(), 8);
}

TEST_F(InputsOfAModel, PastAndNewTokensTogetherReachTheEndOfATableAndNoFurther) {
  search("(float[S] x, float[P] past)", R"( => (float[] y)
    <float[12] table = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, int64 one = {1}> {
    all = Concat<axis = 0>(past, x)  from = Size(past)  to = Size(all)  at = Range(from, to, one)
    y = Gather(table, at) })");
  std::set<std::size_t> lengths;
  for (const std::vector<Tensor>& run : drawn()) lengths.insert(run[0].size() + run[1].size());
  EXPECT_EQ(*lengths.rbegin(), 12);
  EXPECT_GT(lengths.size(), 8);
}

TEST_F(InputsOfAModel, IndicesFollowAnOffsetAndATableOfVaryingSize) {
  search("(float[N] x, int32[6] i)", R"( => (float[] y) <int32 one = {1}> { k = Sub(i, one)  y = Gather(x, k) })");
  bool reached_the_end = false;
  for (const std::vector<Tensor>& run : drawn())
    reached_the_end |= run[0].size() > 4 && std::ranges::max(run[1].as<std::int32_t>()) == run[0].shape()[0];
  EXPECT_TRUE(reached_the_end);
}

TEST_F(InputsOfAModel, AnImageGetsSizesThatCanBeHalved) {
  search("(float[1,1,H,W] x)", " => (float[] y) { y = SpaceToDepth<blocksize = 8>(x) }");
  std::set<std::int64_t> heights;
  for (const std::vector<Tensor>& run : drawn(15)) heights.insert(run[0].shape()[2]);
  EXPECT_THAT(heights, AllOf(Contains(8), Contains(16), Contains(24)));
}

TEST_F(InputsOfAModel, AnImageGrowsByPatchesOfAnySize) {
  for (const int patch : {3, 14, 64}) {
    search("(float[1,1,H,W] x)", fmt::format(" => (float[] y) {{ y = SpaceToDepth<blocksize = {}>(x) }}", patch),
           fmt::format("H={0}..{1},W={0}", patch, 4 * patch));
    std::set<std::int64_t> heights;
    for (const std::vector<Tensor>& run : drawn(15)) heights.insert(run[0].shape()[2]);
    EXPECT_THAT(heights, AllOf(Contains(patch), Contains(4 * patch)));
    EXPECT_THAT(found_.sizes_that_stay, IsEmpty());
  }
}

TEST_F(InputsOfAModel, ASizeThatCannotVaryIsNamed) {
  search("(float[N] x)", " => (float[] y) <int64[2] shape = {1, 2}> { y = Reshape(x, shape) }");
  EXPECT_THAT(found_.sizes_that_stay, ElementsAre("axis 0 of \"x\" is 2"));
}

TEST_F(InputsOfAModel, ACacheIsEmptyOnlyIfItsBoundSaysSo) {
  for (const std::string bounds : {"", "P=0..8"}) {
    search("(float[P] past, float[1] x)", " => (float[] y) { y = Concat<axis = 0>(past, x) }", bounds);
    EXPECT_EQ(std::ranges::any_of(drawn(), [](const auto& run) { return run[0].size() == 0; }), !bounds.empty());
  }
}

TEST_F(InputsOfAModel, FloatsStayInsideTheDomainOfAFunction) {
  for (const std::string function : {"Log", "Sqrt", "Asin"}) {
    search("(float[N] x, float[N] z)", " => (float[] y) { a = " + function + "(x)  y = Add(a, z) }");
    std::set<float> xs, zs;
    for (const std::vector<Tensor>& run : drawn(15)) {
      xs.insert_range(run[0].as<float>());
      zs.insert_range(run[1].as<float>());
    }
    EXPECT_GT(xs.size(), 8);
    EXPECT_GT(*xs.begin(), 0);
    EXPECT_EQ(*xs.rbegin() < 1, function == "Asin");
    EXPECT_LT(*zs.begin(), 0);
  }
}

TEST_F(InputsOfAModel, ValuesAreNarrowedOnlyWhereThatTestsMore) {
  search("(float[N] x)", " => (float[] y) <float zero = {0}> { c = Greater(x, zero)  l = Log(x)  y = Where(c, l, x) }");
  EXPECT_THAT(found_.rules.values, IsEmpty());
  search("(int64[2] ids)", R"( => (y, at) <int64 one = {1}, float[9] table = {1, 2, 3, 4, 5, 6, 7, 8, 9}> {
    y = Gather(table, ids)  is_one = Equal(ids, one)  at = NonZero(is_one) })");
  EXPECT_THAT(found_.rules.values, IsEmpty());
}

TEST_F(InputsOfAModel, AScatterWritesNoPlaceTwice) {
  search("(float[5] x, int64[4] i, float[4] updates)", " => (float[] y) { y = ScatterElements(x, i, updates) }");
  for (const std::vector<Tensor>& run : drawn(5))
    EXPECT_EQ(std::set(std::from_range, run[1].as<std::int64_t>()).size(), 4);
}

TEST_F(InputsOfAModel, NoDivisorIsZero) {
  for (const std::string type : {"uint8", "int64"}) {
    search(fmt::format("({0}[1,N] a, {0}[1,N] b, {0}[1,N] mask)", type), " => (y) { q = Div(a, b)  y = Mod(q, mask) }");
    EXPECT_FALSE(drawn(15).empty());
  }
}

TEST_F(InputsOfAModel, BoxesHaveTheirCornersInOrder) {
  search("(float[1,1,4,4] x, float[N,4] boxes, int64[N] image)", " => (float[] y) { y = RoiAlign(x, boxes, image) }");
  std::set<float> corners;
  for (const std::vector<Tensor>& run : drawn(15)) corners.insert_range(run[1].as<float>());
  EXPECT_GT(corners.size(), 8);
}

TEST_F(InputsOfAModel, FedSizesLeaveNoOutputEmpty) {
  search("(float[4] x, int64[1] from, int64[1] to)", " => (float[] y) { y = Slice(x, from, to) }");
  for (const std::vector<Tensor>& run : drawn(5)) EXPECT_LT(run[1].integer(0), run[2].integer(0));
  EXPECT_THAT(found_.doubts, Each(""));
}

TEST_F(InputsOfAModel, ANumberIsAtTimesWhatItIsComparedWith) {
  search("(int64 rate)", " => (bool y) <int64 usual = {16000}> { y = Equal(rate, usual) }");
  std::set<std::int64_t> rates;
  for (const std::vector<Tensor>& run : drawn(15)) rates.insert(run[0].integer(0));
  EXPECT_THAT(rates, ElementsAre(testing::_, 16000));
}

TEST_F(InputsOfAModel, ACountThatTheGraphDoesNotExplainIsFoundByTrial) {
  search("(float[1] x, int64[8] k)", R"( => (float[] y) <int64[1] at = {0}> {
    most = ReduceMax(k, at)  y, i = TopK(x, most) })");
  EXPECT_THAT(found_.obstacles, Each(""));
  EXPECT_FALSE(drawn(5).empty());
}

TEST_F(InputsOfAModel, WhereNothingRunsTheNodeAndTheInputAreNamed) {
  search("(float[2] x, int64[2] i, float unused)", R"( => (float[2] y) <int64 c = {100}> {
    square = Mul(i, i)  k = Add(square, c)  y = Gather(x, k) })");
  EXPECT_THAT(found_.obstacles,
              ElementsAre(AllOf(HasSubstr("node \"y\" (Gather)"), HasSubstr("the inputs \"i\", \"x\"."),
                                HasSubstr("i: {shape: [2], values: [...]}"), HasSubstr("x: {shape: [2], seed: 1}"))));
}

TEST_F(InputsOfAModel, MostRunsOfACostlyModelRecurAndSomeAreNew) {
  search("(float[N,64] x)", " => (float[] y) { y = Neg(x) }");
  found_.rules.common_runs = draw_common_runs(given_, found_.rules, *operators_, 20'000);
  std::set<std::vector<float>> distinct;
  const auto runs = drawn(200);
  for (const std::vector<Tensor>& run : runs) distinct.emplace(std::from_range, run[0].as<float>());
  EXPECT_GT(distinct.size(), runs.size() / 32);
  EXPECT_LT(distinct.size(), runs.size() / 8);
}

TEST_F(InputsOfAModel, CommonRunsFitTheCacheAndAreTwoAtLeast) {
  search("(float[125] x)", " => (float[] y) { y = Neg(x) }");  // a run has 1,000 bytes
  const auto count = [&](std::size_t bytes) {
    return draw_common_runs(given_, found_.rules, *operators_, bytes).size();
  };
  EXPECT_THAT((std::vector{count(2'500), count(3'000), count(20'000), count(1'000'000)}), ElementsAre(0, 2, 5, 32));
}

TEST_F(InputsOfAModel, RunsDifferIfAnInputOrAValueDecidesAShape) {
  const auto differ = [&](std::string_view inputs, const std::string& op) {
    search(inputs, " => (y) { y = " + op + "(x) }");
    return found_.rules.runs_differ;
  };
  EXPECT_FALSE(differ("(float[4] x)", "Neg"));
  EXPECT_TRUE(differ("(float[N] x)", "Neg"));
  EXPECT_TRUE(differ("(float[4] x)", "NonZero"));
}

}  // namespace
}  // namespace fakenpu
