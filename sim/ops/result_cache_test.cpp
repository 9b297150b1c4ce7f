#include "sim/ops/result_cache.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>

#include "sim/base/fail.h"
#include "sim/onnx/read/reader.h"

namespace fakenpu {
namespace {

class CountedKernels final : public Operators {
 public:
  Result<> infer(const InferCall& call) const override { return builtin_.infer(call); }
  Result<> compute(const ComputeCall& call) const override {
    ++computed;
    return builtin_.compute(call);
  }

  mutable int computed = 0;

 private:
  BuiltinOperators builtin_;
};

class CachedResults : public testing::Test {
 protected:
  enum Op : std::uint8_t { neg, abs, sum_of_rows, sum_of_columns, identity };
  static constexpr std::size_t tensor_bytes = sizeof(float) * 128 * 128;

  static Tensor filled(float number, const Shape& shape = {128, 128}) {
    Tensor tensor(DType::float32, shape);
    std::ranges::fill(tensor.writable<float>(), number);
    return tensor;
  }

  Result<Tensor> compute(Op op, const Tensor& operand, std::size_t bytes_max = limits::tensor_bytes) {
    const Tensor* inputs[] = {&operand};
    Tensor result;
    FAKENPU_TRY(cache_->compute({model_, model_.nodes[NodeId(op)], inputs, {&result, 1}, bytes_max}));
    return result;
  }

  Model model_ = parse_model_text(R"(<ir_version: 7, opset_import: ["" : 12]>
    g (float[] x) => (a) { a = Neg(x)  b = Abs(x)  c = ReduceSum<axes = [0]>(x)  d = ReduceSum<axes = [1]>(x)
                           e = Identity(x) })")
                     .value();
  CountedKernels kernels_;
  std::unique_ptr<Operators> cache_ = make_result_cache(kernels_, model_, 7 * tensor_bytes);
};

TEST_F(CachedResults, EqualOperandsAreComputedOnceWhereverTheyLie) {
  EXPECT_TRUE(compute(abs, *compute(neg, filled(1))) == filled(1));
  EXPECT_TRUE(compute(abs, compute(neg, filled(1))->clone()) == filled(1));
  EXPECT_EQ(kernels_.computed, 2);
}

TEST_F(CachedResults, AnyChangedElementOfTheSameBufferCounts) {
  Tensor buffer = filled(1);
  for (std::size_t i = 0; i < buffer.size(); i += 997) {
    EXPECT_EQ(compute(neg, buffer)->number(i), -1);
    buffer.set_number(i, 2);
    EXPECT_EQ(compute(neg, buffer)->number(i), -2);
  }
}

TEST_F(CachedResults, OperatorsAttributesAndShapesCount) {
  EXPECT_TRUE(compute(neg, filled(1)) == filled(-1));
  EXPECT_TRUE(compute(abs, filled(1)) == filled(1));
  EXPECT_TRUE(compute(sum_of_rows, filled(1)) == filled(128, {1, 128}));
  EXPECT_TRUE(compute(sum_of_columns, filled(1)) == filled(128, {128, 1}));
  EXPECT_TRUE(compute(sum_of_columns, filled(1, {64, 256})) == filled(256, {64, 1}));
}

TEST_F(CachedResults, TheCallersBufferIsNeitherKeptNorGivenBack) {
  const Buffer buffer = allocate_buffer(tensor_bytes);
  std::ranges::copy(filled(3).bytes(), buffer.data.get());
  const Tensor result = *compute(identity, Tensor(DType::float32, {128, 128}, buffer.data));
  EXPECT_EQ(buffer.data.use_count(), 1);
  buffer.data[0] = std::byte{1};
  EXPECT_TRUE(result == filled(3));
}

TEST_F(CachedResults, AKnownResultIsStillHeldToTheSizeLimit) {
  ASSERT_TRUE(compute(neg, filled(1)));
  EXPECT_EQ(compute(neg, filled(1), tensor_bytes - 1).error().status, Status::limit_exceeded);
}

TEST_F(CachedResults, WhatWasNotUsedForLongestMakesRoom) {
  for (const float number : {1.F, 2.F, 3.F, 1.F, 4.F, 1.F, 3.F, 4.F}) ASSERT_TRUE(compute(neg, filled(number)));
  EXPECT_EQ(kernels_.computed, 4);
  ASSERT_TRUE(compute(neg, filled(2)));
  EXPECT_EQ(kernels_.computed, 5);
}

}  // namespace
}  // namespace fakenpu
