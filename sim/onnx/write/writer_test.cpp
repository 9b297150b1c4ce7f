#include "sim/onnx/write/writer.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "sim/onnx/read/reader.h"

namespace fakenpu {
namespace {

void expect_round_trips(const Model& model) {
  const std::string bytes = to_onnx_bytes(model);
  const auto text = to_onnx_text(model);
  ASSERT_TRUE(text) << text.error().message;
  for (const auto& again : {parse_model_bytes(bytes), parse_model_text(*text)}) {
    ASSERT_TRUE(again) << again.error().message << "\n" << *text;
    EXPECT_TRUE(to_onnx_bytes(*again) == bytes) << *text;
  }
}

Model model_of_constant(const Tensor& tensor, const std::string& name = "k") {
  Model model{.opsets = {{"", 21}}};
  model.main().initializers = model.main().outputs = {model.values.add({.name = name, .initializer = tensor})};
  return model;
}

TEST(Writer, PrintsAModelAsAPersonWouldTypeIt) {
  const std::string text = R"(<ir_version: 10, opset_import: ["" : 21, "my.ops" : 1]>
g (float[N,?,3] "in/x", bool c, int64[] any) => (float[N] y, z)
  <float hi = {6}, int8[2] q = {-128, 127}, float16[1] h = {15360}, float[0] none = {}, float[2] t>
{
  ["the clip"] t = Clip("in/x", "", hi)
  "float" = Elu<alpha = 2.0>(t)
  "", z = my.ops.Op<s = "a\"b\\", i: ints = [], f = [1.0, -inf, 1e+20], v = int64 {7}>("float")
  y = If(c) <
    then_branch = yes () => (float[3] u) {
      u = Add(t, t)
    },
    else_branch = no () => (k)
      <double[1] k = {0.1}>
    {
    }
  >
}
)";
  const auto model = parse_model_text(text);
  ASSERT_TRUE(model) << model.error().message;
  EXPECT_EQ(to_onnx_text(*model), text);
  expect_round_trips(*model);
}

TEST(Writer, KeepsEveryBitOfEveryType) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same bits on every run
  for (std::size_t type = 1; type < enum_names(DType{}).size(); ++type) {
    const auto dtype = static_cast<DType>(type);
    if (is_host_only(dtype)) continue;
    Tensor tensor(dtype, {4, 25});
    for (std::byte& byte : tensor.writable_bytes()) {
      do {
        byte = static_cast<std::byte>(random() % (dtype == DType::boolean ? 2 : 256));
      } while (bits_of(dtype) >= 32 && (byte & std::byte{0x7f}) == std::byte{0x7f});  // no NaN
    }
    expect_round_trips(model_of_constant(tensor));
  }
}

TEST(Writer, KeepsTheEdgesOfFloats) {
  using Float = std::numeric_limits<float>;
  using Double = std::numeric_limits<double>;
  expect_round_trips(model_of_constant(Tensor::of_numbers(
      DType::float32, {8},
      {-0.0, Float::denorm_min(), -1e-40, Float::min(), Float::max(), INFINITY, Double::quiet_NaN(), -NAN})));
  expect_round_trips(model_of_constant(
      Tensor::of_numbers(DType::float64, {4}, {Double::denorm_min(), 2e-308, Double::min(), Double::lowest()})));
}

TEST(Writer, RefusesTextThatWouldNotReadBack) {
  Tensor nan(DType::float32, {});
  nan.writable<std::uint32_t>()[0] = 0x7fc00001;
  const Tensor one = Tensor::of_numbers(DType::float32, {}, {1});
  for (const Model& model :
       {model_of_constant(nan), model_of_constant(one, "a\r\nb"), model_of_constant(one, "\xff")}) {
    const auto text = to_onnx_text(model);
    ASSERT_FALSE(text);
    EXPECT_EQ(text.error().status, Status::unsupported);
    EXPECT_TRUE(to_onnx_bytes(parse_model_bytes(to_onnx_bytes(model)).value()) == to_onnx_bytes(model));
  }
  for (const char* name : {"größe €", "1", "nan", "seq", "a b # c", "=>{"})
    expect_round_trips(model_of_constant(one, name));
}

}  // namespace
}  // namespace fakenpu
