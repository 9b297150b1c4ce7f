#include "sim/graph/work.h"

#include <gtest/gtest.h>

namespace fakenpu {
namespace {

double work_on(Node node, const std::vector<Shape>& operands, double written) {
  for (std::size_t i = 0; i < operands.size(); ++i) node.inputs.push_back(ValueId(i));
  return work_of(node, written, [&](ValueId value) { return operands.at(value.index()); });
}

TEST(Work, CountsTheTermsOfProducts) {
  EXPECT_EQ(work_on({.op = "Conv"}, {{1, 4, 8, 8}, {6, 2, 3, 3}}, 6 * 36), 2 * 6 * 36 * 18);
  EXPECT_EQ(work_on({.op = "QLinearConv"}, {{1, 4, 8, 8}, {}, {}, {6, 4, 1, 1}}, 6 * 64), 2 * 6 * 64 * 4);
  EXPECT_EQ(work_on({.op = "ConvTranspose"}, {{1, 4, 8, 8}, {4, 3, 2, 2}}, 3 * 256), 2 * 256 * 12);
  EXPECT_EQ(work_on({.op = "MatMul"}, {{2, 3, 5}, {5, 7}}, 42), 2 * 42 * 5);
  EXPECT_EQ(work_on({.op = "MatMul"}, {{3, 5}, {5}}, 3), 2 * 3 * 5);
  EXPECT_EQ(work_on({.op = "Gemm", .attributes = {{"transB", std::int64_t{1}}}}, {{3, 5}, {7, 5}}, 21), 2 * 21 * 5);
  for (const char* equation : {"bmk,bkn->bmn", "...mk, ...kn -> ...mn", "...mk,...kn"}) {
    const Node einsum{.op = "Einsum", .attributes = {{"equation", std::string(equation)}}};
    EXPECT_EQ(work_on(einsum, {{2, 3, 5}, {2, 5, 7}}, 42), 2 * 42 * 5) << equation;
  }
}

TEST(Work, CountsWhatIsReadOrWritten) {
  const Node pool{.op = "MaxPool", .attributes = {{"kernel_shape", std::vector<std::int64_t>{3, 3}}}};
  EXPECT_EQ(work_on(pool, {{1, 1, 4, 4}}, 4), 36);
  EXPECT_EQ(work_on({.op = "ReduceSum"}, {{4, 5}}, 4), 20);
  EXPECT_EQ(work_on({.op = "Clip"}, {{4, 5}}, 20), 20);
  EXPECT_EQ(work_on({.op = "MatMul"}, {{3, 0}, {0, 7}}, 21), 21);
}

}  // namespace
}  // namespace fakenpu
