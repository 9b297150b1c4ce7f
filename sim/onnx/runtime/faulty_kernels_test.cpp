#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sim/onnx/runtime/ort_kernels.h"
#include "sim/onnx/runtime/ort_library.h"

namespace fakenpu {
namespace {

using Integers = std::vector<std::int64_t>;

const Operators& ort_kernels() {
  static const Operators& kernels =
      *make_ort_kernels([] {
         return load_ort_library().transform([](const OrtLibrary& ort) { return ort.api; });
       }).release();
  return kernels;
}

// Eighths, which every float type holds.
Tensor eighths(DType dtype, const Shape& shape) {
  Tensor tensor(dtype, shape);
  for (std::size_t i = 0; i < tensor.size(); ++i) tensor.set_number(i, static_cast<double>(i * 7 % 11 + 1) / 8);
  return tensor;
}

Tensor computed(const Operators& operators, int opset, Node node, const std::vector<Tensor>& operands) {
  Model model{.opsets = {{"", opset}}};
  std::vector<const Tensor*> inputs;
  for (const Tensor& operand : operands) {
    node.inputs.push_back(model.values.add({}));
    inputs.push_back(&operand);
  }
  node.outputs = {model.values.add({})};
  Tensor result;
  if (const Result<> done = operators.compute({model, node, inputs, {&result, 1}}); !done)
    ADD_FAILURE() << done.error().message;
  return result;
}

void expect_near(const Tensor& actual, const Tensor& expected, double tolerance) {
  ASSERT_EQ(to_string(actual.shape()), to_string(expected.shape()));
  for (std::size_t i = 0; i < actual.size(); ++i) ASSERT_NEAR(actual.number(i), expected.number(i), tolerance) << i;
}

TEST(FaultyKernels, AveragePoolCountsItsPaddingAsTheBuiltInKernelDoes) {
  const std::vector<std::pair<Shape, std::vector<Attribute>>> pools{
      {{6}, {{"pads", Integers{1, 1}}, {"strides", Integers{2}}, {"ceil_mode", std::int64_t{1}}}},
      {{6, 6}, {{"strides", Integers{2, 2}}, {"ceil_mode", std::int64_t{1}}}},
      {{5, 4}, {{"pads", Integers{1, 0, 2, 1}}}},
      {{6, 4}, {{"auto_pad", "SAME_UPPER"}, {"strides", Integers{2, 1}}}},
      {{6, 4}, {{"auto_pad", "SAME_LOWER"}, {"strides", Integers{2, 2}}}},
      {{3, 4, 5}, {{"pads", Integers{0, 0, 1, 2, 1, 0}}}},
      {{7, 6}, {{"pads", Integers{1, 0, 2, 1}}, {"dilations", Integers{2, 2}}}}};
  for (const auto& [plane, attributes] : pools) {
    Shape shape{2, 2};
    for (const std::int64_t size : plane) shape.push_back(size);
    Node pool{.op = "AveragePool", .attributes = attributes};
    pool.attributes.push_back({"kernel_shape", Integers(plane.size(), 3)});
    pool.attributes.push_back({"count_include_pad", std::int64_t{1}});
    for (const int opset : {13, 19}) {
      if (opset < 19 && pool.attribute<Integers>("dilations") != nullptr) continue;
      for (const DType dtype : {DType::float32, DType::float16}) {
        SCOPED_TRACE(fmt::format("{} with {} in opset {}", to_string(shape), attributes[0].name, opset));
        const std::vector<Tensor> x{eighths(dtype, shape)};
        const Tensor result = computed(ort_kernels(), opset, pool, x);
        EXPECT_EQ(result.dtype(), dtype);
        expect_near(result, computed(BuiltinOperators(), opset, pool, x), dtype == DType::float16 ? 1e-3 : 1e-6);
      }
    }
  }
}

TEST(FaultyKernels, AttentionInFloat16IsThatInFloat32Rounded) {
  const Node attention{.op = "Attention",
                       .attributes = {{"q_num_heads", std::int64_t{4}}, {"kv_num_heads", std::int64_t{2}}}};
  const auto attend = [&](DType dtype) {
    return computed(ort_kernels(), 23, attention,
                    {eighths(dtype, {2, 3, 8}), eighths(dtype, {2, 5, 4}), eighths(dtype, {2, 5, 4})});
  };
  const Tensor half = attend(DType::float16);
  EXPECT_EQ(half.dtype(), DType::float16);
  expect_near(half, attend(DType::float32), 5e-4);
}

}  // namespace
}  // namespace fakenpu
