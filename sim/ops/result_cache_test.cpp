#include "sim/ops/result_cache.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "sim/base/fail.h"
#include "sim/onnx/read/reader.h"

namespace fakenpu {
namespace {

class CountedKernels final : public Operators {
 public:
  Result<> infer(const InferCall& call) const override { return builtin_.infer(call); }
  Result<> compute(const ComputeCall& call) const override {
    ++computed;
    if (Result<> done = builtin_.compute(call); done || done.error().status != Status::unsupported) return done;
    call.outputs[0] = Tensor::of_integers(DType::int64, {}, {computed});  // as a random operator, new each time
    return {};
  }

  mutable int computed = 0;

 private:
  BuiltinOperators builtin_;
};

class CachedResults : public testing::Test {
 protected:
  enum Op : std::uint8_t { neg, abs, max_of_rows, max_of_columns, identity, random, bernoulli, dropout, scan };
  static constexpr std::size_t tensor_bytes = sizeof(float) * 128 * 128;

  static Tensor filled(float number, const Shape& shape = {128, 128}) {
    Tensor tensor(DType::float32, shape);
    std::ranges::fill(tensor.writable<float>(), number);
    return tensor;
  }

  Result<Tensor> compute(Op op, const Tensor& operand, std::size_t bytes_max = limits::tensor_bytes) {
    const Node& node = model_.nodes[NodeId(op)];
    const std::vector inputs(node.inputs.size(), &operand);
    Tensor result;
    FAKENPU_TRY(cache_->compute({model_, node, inputs, {&result, 1}, bytes_max}));
    return result;
  }

  Model model_ = parse_model_text(R"(<ir_version: 7, opset_import: ["" : 15]>
    g (float[] x, bool t) => (a) {
      a = Neg(x)  b = Abs(x)  c = ReduceMax<axes = [0]>(x)  d = ReduceMax<axes = [1]>(x)  e = Identity(x)
      f = RandomUniformLike<seed = 1.0>(x)  h = Bernoulli(x)  i = Dropout(x, x, t)
      j = Scan(x) <num_scan_inputs = 1, body = s (float[] row) => (float[] out) { out = RandomNormalLike(row) }> })")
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
  EXPECT_TRUE(compute(max_of_rows, filled(1)) == filled(1, {1, 128}));
  EXPECT_TRUE(compute(max_of_columns, filled(1)) == filled(1, {128, 1}));
  EXPECT_TRUE(compute(max_of_columns, filled(1, {64, 256})) == filled(1, {64, 1}));
}

TEST_F(CachedResults, TheCallersBufferIsNeitherKeptNorGivenBack) {
  const Buffer buffer = allocate_buffer(tensor_bytes);
  std::ranges::copy(filled(3).bytes(), buffer.data.get());
  const Tensor result = *compute(identity, Tensor(DType::float32, {128, 128}, buffer.data));
  EXPECT_EQ(buffer.data.use_count(), 1);
  buffer.data[0] = std::byte{1};
  EXPECT_TRUE(result == filled(3));
}

TEST_F(CachedResults, RandomOperatorsAreComputedEachTime) {
  for (const Op op : {random, bernoulli, dropout, scan})
    EXPECT_FALSE(compute(op, filled(1)).value() == compute(op, filled(1)).value()) << int{op};
}

TEST_F(CachedResults, AWriteToASmallResultChangesOnlyThatCopy) {
  for (int turn = 0; turn < 3; ++turn) {
    Tensor result = *compute(neg, filled(1, {2048}));
    EXPECT_EQ(result.number(100), -1);
    result.set_number(100, -7);
    EXPECT_EQ(compute(abs, result)->number(100), 7);
  }
}

TEST_F(CachedResults, AWriteToALargeResultOrWeightIsACrash) {
  Tensor result = *compute(neg, filled(1));
  EXPECT_DEATH(result.set_number(result.size() - 1, 2), "");

  Tensor& weight = model_.values[ValueId(0)].initializer = filled(3);
  cache_ = make_result_cache(kernels_, model_, tensor_bytes);
  EXPECT_TRUE(weight == filled(3));
  EXPECT_DEATH(weight.set_number(0, 2), "");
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
