#include "sim/graph/tensor.h"

#include <gtest/gtest.h>

namespace fakenpu {
namespace {

TEST(Tensor, SizesThatOverflowOrAreNegativeHaveNoByteSize) {
  EXPECT_EQ(byte_size(DType::float32, {2, 3}), 24U);
  EXPECT_EQ(byte_size(DType::int4, {3}), 2U);
  EXPECT_EQ(byte_size(DType::float32, {5, 0}), 0U);
  EXPECT_EQ(byte_size(DType::float32, {-1}), std::nullopt);
  EXPECT_EQ(byte_size(DType::uint8, {std::int64_t{1} << 32, std::int64_t{1} << 32}), std::nullopt);
  EXPECT_EQ(Tensor::allocate(DType::float32, {3}, 11).error().status, Status::limit_exceeded);
}

TEST(Tensor, NarrowTypesKeepTheirValues) {
  const Tensor packed = Tensor::of_integers(DType::int4, {3}, {-8, 7, -1});
  EXPECT_EQ(packed.bytes()[0], std::byte{0x78});
  EXPECT_EQ(packed.integer(0), -8);
  EXPECT_EQ(packed.integer(2), -1);
  EXPECT_EQ(Tensor::of_numbers(DType::float16, {}, {0.1}).as<std::uint16_t>()[0], 0x2e66);
  EXPECT_EQ(Tensor::of_numbers(DType::bfloat16, {}, {1.5}).number(0), 1.5);
}

TEST(Tensor, EqualityIsOfBitsAndShape) {
  const Tensor zeros = Tensor::of_numbers(DType::float32, {2}, {0.0, 0.0});
  EXPECT_EQ(zeros, zeros.clone());
  EXPECT_NE(zeros, zeros.reshaped({1, 2}));
  EXPECT_NE(zeros, Tensor::of_numbers(DType::float32, {2}, {0.0, -0.0}));
}

}  // namespace
}  // namespace fakenpu
