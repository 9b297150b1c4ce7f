#include "fuzz/properties/undefined.h"

#include <gtest/gtest.h>

#include <string>

#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/read/reader.h"

namespace fakenpu {
namespace {

// Of the value `y`, which the nodes make from constants.
bool is_open(const std::string& constants, const std::string& nodes) {
  const std::string text =
      R"(<ir_version: 10, opset_import: ["" : 23]> g () => (y) <)" + constants + "> {" + nodes + "}";
  const Model model = parse_model_text(text).value();
  const Reference reference = run_reference(model, {}, {}, *make_all_operators());
  EXPECT_TRUE(reference.failures.empty()) << text;
  return bool(undefined_causes(model, reference)[model.main().outputs[0]]);
}

TEST(Undefined, IsWhatFollowsFromOrderingANan) {
  EXPECT_TRUE(is_open("float[2] x = {-1, 1}", "l = Log(x)  m = ReduceMax(l)  y = Neg(m)"));
  EXPECT_FALSE(is_open("float[2] x = {2, 1}", "l = Log(x)  m = ReduceMax(l)  y = Neg(m)"));
  EXPECT_FALSE(is_open("float[2] x = {-1, 1}", "l = Log(x)  m = ReduceMax(l)  y = Neg(l)"));
}

TEST(Undefined, IsACastOfANumberThatDoesNotFit) {
  EXPECT_FALSE(is_open("float[2] x = {-0.5, 255.5}", "y = Cast<to = 2>(x)"));
  EXPECT_TRUE(is_open("float x = {-1}", "y = Cast<to = 2>(x)"));
  EXPECT_TRUE(is_open("float x = {256}", "y = Cast<to = 2>(x)"));
}

TEST(Undefined, IsACapOnMaskedScores) {
  const std::string x = "float[1,1,2,1] x = {1, 2}";
  EXPECT_TRUE(is_open(x, "y = Attention<softcap = 4.0, is_causal = 1>(x, x, x)"));
  EXPECT_FALSE(is_open(x, "y = Attention<softcap = 4.0>(x, x, x)"));
  EXPECT_FALSE(is_open(x, "y = Attention<is_causal = 1>(x, x, x)"));
}

TEST(Undefined, IsTheOrderOfTwoWritesToOnePlace) {
  const std::string data = "float[2,2] x = {1, 2, 3, 4}, ";
  EXPECT_FALSE(is_open(data + "int64[2,2] i = {0, 1, 0, 1}", "y = ScatterElements<axis = 1>(x, i, x)"));
  EXPECT_TRUE(is_open(data + "int64[2,2] i = {0, 1, 0, 1}", "y = ScatterElements(x, i, x)"));
  EXPECT_FALSE(is_open(data + "int64[2,2] i = {0, 1, 0, 1}", R"(y = ScatterElements<reduction = "add">(x, i, x))"));
  EXPECT_FALSE(is_open(data + "int64[2,1] i = {0, -1}", "y = ScatterND(x, i, x)"));
  EXPECT_TRUE(is_open(data + "int64[2,1] i = {1, -1}", "y = ScatterND(x, i, x)"));
}

}  // namespace
}  // namespace fakenpu
