#include "sim/ops/operators.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "sim/base/enum_names.h"
#include "sim/onnx/read/reader.h"
#include "sim/ops/traits.h"
#include "sim/passes/program.h"

namespace fakenpu {
namespace {

using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

const BuiltinOperators builtin;

// A graph whose result is the first output of its last node.
Model model_of(std::string_view inputs, std::string_view constants, std::string_view nodes, int opset = 21) {
  auto model = parse_model_text(
      fmt::format(R"(<ir_version: 10, opset_import: ["" : {}, "ssd" : 1]> g ({}{} float o) => (float o) <{}> {{ {} }})",
                  opset, inputs, inputs.empty() ? "" : ",", constants, nodes));
  if (!model) throw std::runtime_error(model.error().message);
  model->main().outputs = {model->nodes[model->main().nodes.back()].outputs[0]};
  return *model;
}

std::string described(const Error& error) { return fmt::format("{}: {}", name_of(error.status), error.message); }

std::string inferred(std::string_view inputs, std::string_view bounds, std::string_view nodes,
                     std::string_view constants = {}) {
  const auto program = lower(model_of(inputs, constants, nodes), bounds, /*fold=*/true, builtin);
  return program ? to_string(program->facts[program->model.main().outputs[0]]) : described(program.error());
}

// One node on constants.
Result<Tensor> computed(std::string_view constants, std::string_view text, std::size_t bytes_max = 1 << 20) {
  const Model model = model_of({}, constants, text);
  const Node& node = model.nodes[NodeId(0)];
  std::vector<const Tensor*> inputs;
  for (const ValueId input : node.inputs) inputs.push_back(input ? &model.values[input].initializer : nullptr);
  std::vector<Tensor> outputs(node.outputs.size());
  return builtin.compute({model, node, inputs, outputs, bytes_max}).transform([&] { return outputs[0]; });
}

std::string error_of(const Result<Tensor>& result) { return result ? "none" : described(result.error()); }

void expect_floats(const Result<Tensor>& result, const Shape& shape, const std::vector<float>& values) {
  ASSERT_EQ(error_of(result), "none");
  EXPECT_EQ(to_string(result->shape()), to_string(shape));
  const auto actual = result->as<float>();
  EXPECT_THAT(std::vector(actual.begin(), actual.end()), Pointwise(FloatNear(1e-6F), values));
}

constexpr std::string_view numbers =
    "int64 i0 = {0}, int64 i1 = {1}, int64[1] l0 = {0}, int64[1] l1 = {1}, "
    "int64[1] back = {-1}, int64[1] l64 = {64}, int64[1] end = {9223372036854775807}";

TEST(ShapeRules, HeadsAreSplitOffADynamicSequence) {
  constexpr std::string_view nodes = R"(
      s = Shape(x)  n = Gather(s, i0)  m = Gather(s, i1)  a = Unsqueeze(n, l0)  b = Unsqueeze(m, l0)
      t = Concat<axis = 0>(a, b, back, l64)  y = Reshape(x, t))";
  EXPECT_EQ(inferred("float[N,S,768] x", "x[1..8,1..128,768]", nodes, numbers), "float32[1..8,1..128,12,64]");
  EXPECT_EQ(inferred("float[N,S,768] x", "", nodes, numbers), "float32[?,?,12,64]");
}

TEST(ShapeRules, BoundsSurviveInt32AndArithmetic) {
  EXPECT_EQ(inferred("float[N,S,64] x", "x[1..8,2..10,64]", R"(
      s = Shape(x)  narrow = Cast<to = 6>(s)  first = Slice(narrow, l0, back)  rows = ReduceProd(first)
      wide = Cast<to = 7>(rows)  t = Concat<axis = 0>(wide, back)  y = Reshape(x, t))",
                     numbers),
            "float32[2..80,64]");
}

TEST(ShapeRules, ExpandAsTorchExportsIt) {
  EXPECT_EQ(inferred("float[N,5] x, float[1,1,6] token", "x[1..4,5]", R"(
      n = Shape<end = 1>(x)  t = Concat<axis = 0>(n, back, back)  rank = Shape(t)
      ones = ConstantOfShape<value = int64[1] {1}>(rank)  minus = Mul(ones, back)  kept = Equal(t, minus)
      sizes = Where(kept, ones, t)  y = Expand(token, sizes))",
                     numbers),
            "float32[1..4,1,6]");
}

TEST(ShapeRules, SizesAreReadByTheirOperators) {
  const auto after_shape = [](std::string nodes) {
    return inferred("float[N] x, float[100] table", "x[2..9]", "s = Shape(x)  n = Size(x) " + nodes, numbers);
  };
  EXPECT_EQ(after_shape("y = Range(i1, n, i1)"), "int64[1..8]");
  EXPECT_EQ(after_shape("y = Slice(table, l0, s)"), "float32[2..9]");
  EXPECT_EQ(after_shape("y = Slice(table, s, end)"), "float32[91..98]");
  EXPECT_EQ(after_shape("y = Tile(table, s)"), "float32[200..900]");
  EXPECT_EQ(after_shape("y = Resize(table, , , s)"), "float32[2..9]");
  EXPECT_EQ(after_shape("y = ConstantOfShape(s)"), "float32[2..9]");
  EXPECT_EQ(after_shape("p = Concat<axis = 0>(s, l1)  y = Pad(table, p)"), "float32[103..110]");
  EXPECT_EQ(after_shape("r = Sub(l64, s)  p = Concat<axis = 0>(r, s)  t = Slice(table, l0, l64)  y, z = Split(t, p)"),
            "float32[55..62]");
}

TEST(ShapeRules, BoundsSurviveScalingInFloat) {
  const auto after_cast = [](std::string nodes) {
    return inferred("float[N] x", "x[4..10]", "n = Size(x)  f = Cast<to = 1>(n) " + nodes,
                    "float zero = {0}, float one = {1}, float scale = {1.5}, int64[1] l0 = {0}");
  };
  EXPECT_EQ(after_cast("y = Range(zero, f, one)"), "float32[4..10]");
  const std::string resize = "  w = Floor(s)  u = Unsqueeze(w, l0)  t = Cast<to = 7>(u)  y = Resize(x, , , t)";
  EXPECT_EQ(after_cast("s = Mul(f, scale)" + resize), "float32[6..15]");
  EXPECT_EQ(after_cast("s = Div(f, scale)" + resize), "float32[2..7]");
}

TEST(ShapeRules, SlicesAreTight) {
  EXPECT_EQ(inferred("float[2] x, int64[1] to", "", "y = Slice(x, l1, to, l0, back)", numbers), "float32[0..2]");
  EXPECT_EQ(inferred("float[2] x, float[N] z", "", "s = Shape(z)  y = Slice(x, l1, s, l0, back)", numbers),
            "float32[0..2]");
  EXPECT_EQ(inferred("float[N] x", "x[1..9]", "y = Slice(x, back, end)", numbers), "float32[1]");
  EXPECT_EQ(inferred("float[N] x", "", "y = Slice(x, l1, end)", numbers), "float32[?]");
  EXPECT_EQ(inferred("float[N] x", "", "y = Slice(x, l1, l64)", numbers), "float32[0..63]");
}

TEST(ShapeRules, ReshapeToAShapeFromOutsideIsBoundedByTheVolume) {
  EXPECT_EQ(inferred("float[3,4] x, int64[2] s", "", "y = Reshape(x, s)"), "float32[1..12,1..12]");
}

TEST(ShapeRules, BoundsCrossForeignKernels) {
  constexpr std::string_view bounds = "x[1..4,3,60,80..120]", image = "float16[N,3,60,W] x, float16[8,3,3,3] w";
  EXPECT_EQ(inferred(image, bounds, "y = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(x, w)"),
            "float16[1..4,8,30,40..60]");
  EXPECT_EQ(inferred(image, bounds, "y = MaxPool<kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1>(x)"),
            "float16[1..4,3,30,40..60]");
  EXPECT_EQ(inferred(image, bounds, "a = Add(x, x)  y = Softmax(a)"), "float16[1..4,3,60,80..120]");
  EXPECT_EQ(inferred(image, bounds, R"(y = Resize<mode = "cubic">(x, , s))", "float[4] s = {1, 1, 2, 0.5}"),
            "float16[1..4,3,120,40..60]");
  EXPECT_EQ(inferred(image, bounds, "y = SpaceToDepth<blocksize = 2>(x)"), "float16[1..4,12,30,40..60]");
}

TEST(ShapeRules, RefuseWhatCanNeverRun) {
  EXPECT_THAT(inferred("float[N] x, float[7] z", "x[2..5]", "y = Add(x, z)"),
              testing::AllOf(HasSubstr("invalid_model"), HasSubstr("sizes 2..5 and 7 do not broadcast")));
  EXPECT_THAT(inferred("float[2] x, int64[2] z", "", "y = Add(x, z)"), HasSubstr("float32 and int64"));
  EXPECT_THAT(inferred("float[3,4] x", "", "y = Reshape(x, l64)", numbers), HasSubstr("cannot be reshaped"));
  EXPECT_THAT(inferred("float[3,4] x", "", "y = Concat<axis = 2>(x, x)"), HasSubstr("no axis 2 at rank 2"));
}

TEST(ShapeRules, RefuseAResultThatNoTensorCanBe) {
  EXPECT_THAT(inferred("float[1,1,1] x", "", "y = ConvTranspose<group = 0>(x, x)"), HasSubstr("group cannot be 0"));
  EXPECT_THAT(inferred("float[1] x", "", "y = Cast<to = 0>(x)"), HasSubstr("names no type"));
  EXPECT_THAT(inferred("float[1] x, int64[40] s", "", "y = Reshape(x, s)"), HasSubstr("rank 40 is past"));
  EXPECT_THAT(inferred("float[1] x", "", "y = Expand(x, s)", "int64[2] s = {4000000000, 4000000000}"),
              HasSubstr("overflows"));
  EXPECT_THAT(inferred("float[4] x", "", "y = Tile(x, s)", "int64[1] s = {4611686018427387904}"),
              HasSubstr("overflows"));
}

TEST(Kernels, RefuseUndefinedInputs) {
  EXPECT_THAT(error_of(computed(numbers, "y = Div(l1, l0)")), HasSubstr("invalid_input: an integer division"));
  EXPECT_THAT(error_of(computed("int32 a = {-2147483648}, int32 b = {-1}", "y = Div(a, b)")), HasSubstr("overflows"));
  EXPECT_THAT(error_of(computed(numbers, "y = Gather(l1, l1)")), HasSubstr("invalid_input: index 1 is outside"));
  EXPECT_THAT(error_of(computed(numbers, "y = Range(i0, i1, i0)")), HasSubstr("invalid_input: the delta is 0"));
  EXPECT_THAT(error_of(computed(numbers, "y = Expand(l1, back)")), HasSubstr("invalid_input"));
}

TEST(Kernels, KeepToTheSizeLimit) {
  for (const char* node : {"y = Expand(l1, end)", "y = Tile(l1, end)", "y = ConstantOfShape(end)"}) {
    EXPECT_THAT(error_of(computed(numbers, node)), HasSubstr("limit_exceeded")) << node;
  }
  EXPECT_THAT(error_of(computed(numbers, "y = Identity(l1)", 7)), HasSubstr("limit_exceeded"));
}

TEST(Kernels, LeaveOtherTypesToForeignOnes) {
  EXPECT_THAT(error_of(computed("uint64 a = {1}", "y = Add(a, a)")), HasSubstr("unsupported"));
  EXPECT_EQ(error_of(computed("uint64[1] a = {1}", "y = Concat<axis = 0>(a, a)")), "none");
}

TEST(Kernels, CheckTheirOperands) {
  const Model model{.opsets = {{"", 21}}};
  const Tensor one = Tensor::of_numbers(DType::float32, {1, 1, 1, 1}, {1});
  const Facts known = Facts::of_constant(one);
  // Most of these nodes make no sense, and none may crash.
  for (const std::string_view name : known_operators()) {
    const bool is_ssd = name.starts_with("ssd.");
    const Node node{
        .op = std::string(name.substr(is_ssd ? 4 : 0)), .domain = is_ssd ? "ssd" : "", .outputs = {ValueId(0)}};
    for (std::size_t count = 0; count < 10; ++count) {
      Tensor output;
      Facts facts;
      const auto ran = builtin.compute({model, node, std::vector(count, &one), {&output, 1}});
      const auto ruled = builtin.infer({model, node, std::vector(count, &known), {&facts, 1}, Symbols()});
      EXPECT_TRUE(!ran || (ruled && facts.admits(output.shape()))) << name << " of " << count;
      EXPECT_FALSE(builtin.compute({model, node, std::vector<const Tensor*>(count), {&output, 1}})) << name;
    }
  }
}

// One cell, of an image that is 8 wide and 4 high.
constexpr std::string_view cell = "float[0,0,1,1] map = {}, float[0,0,4,8] image = {}";

TEST(Ssd, PriorBoxOrdersItsBoxes) {
  const auto priors = [](int order) {
    return computed(cell, fmt::format(R"(y, v = ssd.PriorBox<min_sizes = [2.9], max_sizes = [8], flip = 0,
        aspect_ratios = [1.0, 0.25, 0.25], clip = 0, variances = [1, 1, 2, 2],
        min_max_aspect_ratios_order = {}>(map, image))",
                                      order));
  };
  expect_floats(priors(0), {1, 1, 3, 4}, {0.375, 0.25, 0.625, 0.75, 0.4375, 0, 0.5625, 1, 0.25, 0, 0.75, 1});
  expect_floats(priors(1), {1, 1, 3, 4}, {0.375, 0.25, 0.625, 0.75, 0.25, 0, 0.75, 1, 0.4375, 0, 0.5625, 1});
}

TEST(Ssd, DensityPriorBoxSpreadsItsBoxesOverACell) {
  // The steps average 6, so the centres are 1.5 either side of (4, 2).
  expect_floats(
      computed(cell, R"(y, v = ssd.DensityPriorBox<fixed_sizes = [2.0], fixed_ratios = [1.0], densities = [2],
                                  variances = [0.1, 0.1, 0.2, 0.2]>(map, image))"),
      {1, 1, 4, 4},
      {0.1875, 0, 0.4375, 0.375, 0.5625, 0, 0.8125, 0.375, 0.1875, 0.625, 0.4375, 1, 0.5625, 0.625, 0.8125, 1});
}

TEST(Ssd, BoxCoderEncodesAndDecodes) {
  expect_floats(computed("float[1,4] p = {0, 0, 3, 1}, float[1,4] t = {1, 0, 8, 1}",
                         R"(y = ssd.BoxCoder<code_type = "encode_center_size", box_normalized = 0,
                                             variance = [0.5, 0.5, 2.0, 2.0]>(p, , t))"),
                {1, 1, 4}, {1.25, -0.5, std::log(2.0F) / 2, 0});
  expect_floats(computed("float[2,4] p = {0, 0, 2, 2, 0, 0, 4, 4}, float[2,1,4] t = {1, 0, 0, 0, 1, 0, 0, 0}",
                         R"(y = ssd.BoxCoder<code_type = "decode_center_size", axis = 1>(p, , t))"),
                {2, 1, 4}, {2, 0, 4, 2, 4, 0, 8, 4});
}

TEST(Ssd, ErrorsNameTheAttributeOrOperand) {
  EXPECT_THAT(error_of(computed(cell, "y, v = ssd.PriorBox<variances = [1, 1, 1, 1]>(map, image)")),
              HasSubstr("\"min_sizes\" is missing"));
  EXPECT_THAT(error_of(computed(cell, "y = ssd.BoxCoder(map, , image)")), HasSubstr("the priors operand is"));
}

TEST(Traits, TellOperandsAndOperatorsApart) {
  EXPECT_TRUE(is_index_operand({.op = "Pad"}, 3));
  EXPECT_FALSE(is_index_operand({.op = "Pad"}, 2));
  EXPECT_TRUE(is_index_operand({.op = "ReduceL2"}, 1));
  EXPECT_TRUE(reads_only_shapes({.op = "PriorBox", .domain = "ssd"}));
  EXPECT_FALSE(reads_only_shapes({.op = "Shape", .domain = "other"}));
  EXPECT_TRUE(is_random({.op = "RandomUniformLike"}));
  EXPECT_FALSE(is_random({.op = "Dropout", .inputs = {ValueId(0), ValueId(1)}}));
}

}  // namespace
}  // namespace fakenpu
