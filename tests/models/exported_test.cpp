// Models as exporters write them: unnamed nodes, Constant nodes and long chains of shape arithmetic.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "drivers_fake/profile/load.h"
#include "fuzz/generate/generator.h"
#include "scenarios/format/seeded.h"
#include "sim/base/files.h"
#include "sim/onnx/read/reader.h"
#include "sim/onnx/write/writer.h"
#include "tests/models/support.h"

namespace fakenpu::tests {
namespace {

using Name = std::string;
using Names = std::vector<Name>;

// Records a network node by node, in the patterns of PyTorch's tracing exporter.
class Tracer {
 public:
  Name add(std::string_view op, const Names& inputs = {}) {
    Name output = fmt::format("v{}", count_++);
    nodes_ += fmt::format("  {} = {}({})\n", output, op, fmt::join(inputs, ", "));
    return output;
  }

  Name constant(std::string_view tensor) { return add(fmt::format("Constant<value = {}>", tensor)); }
  Name integer(int value) { return constant(fmt::format("int64 {{{}}}", value)); }
  Name number(double value) { return constant(fmt::format("float {{{}}}", value)); }
  Name list(const std::vector<int>& values) {
    return constant(fmt::format("int64[{}] {{{}}}", values.size(), fmt::join(values, ", ")));
  }

  Name weights(const Shape& shape, DType dtype = DType::float32) {
    Tensor& tensor = weights_.emplace_back(dtype, shape);
    for (std::size_t i = 0; i < tensor.size(); ++i) {
      tensor.set_number(i, (double((i * 37 + weights_.size()) % 23) - 11) / (is_float(dtype) ? 40 : 1));
    }
    declarations_ += fmt::format(", {}{} w{}", is_float(dtype) ? "float" : "int8", to_string(shape), weights_.size());
    return fmt::format("w{}", weights_.size());
  }

  // x.size(axis)
  Name size(const Name& x, int axis) { return add("Gather<axis = 0>", {add("Shape", {x}), integer(axis)}); }

  Name sizes(const Names& scalars) {
    Names lists;
    for (const Name& scalar : scalars) lists.push_back(add("Unsqueeze", {scalar, list({0})}));
    return add("Concat<axis = 0>", lists);
  }

  Name view(const Name& x, const Names& scalars) { return add("Reshape", {x, sizes(scalars)}); }

  // x.expand(...), in which -1 keeps a size.
  Name expand(const Name& x, const Names& scalars) {
    const Name wanted = add("Reshape", {sizes(scalars), list({-1})});
    const Name ones = add("ConstantOfShape<value = int64[1] {1}>", {add("Shape", {wanted})});
    const Name kept = add("Equal", {wanted, add("Mul", {ones, integer(-1)})});
    return add("Expand", {x, add("Where", {kept, ones, wanted})});
  }

  Name linear(const Name& x, int in, int out) {
    return add("Add", {weights({out}), add("MatMul", {x, weights({in, out})})});
  }

  Name conv(const Name& x, const Name& kernel, int stride) {
    return add(fmt::format("Conv<kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [{0}, {0}]>", stride),
               {x, kernel});
  }

  Model finish(std::string_view inputs, std::string_view output_type, const Name& output) {
    Model model =
        must(parse_model_text(fmt::format(R"(<ir_version: 8, opset_import: ["" : 17]> g ({}{}) => ({} {}) {{{}}})",
                                          inputs, declarations_, output_type, output, nodes_)));
    Graph& graph = model.main();
    for (; !weights_.empty(); weights_.pop_back(), graph.inputs.pop_back()) {
      model.values[graph.inputs.back()].initializer = weights_.back();
      graph.initializers.push_back(graph.inputs.back());
    }
    return must(parse_model_bytes(to_onnx_bytes(model)));
  }

 private:
  int count_ = 0;
  std::string nodes_;
  std::string declarations_;  // the weights are parsed as inputs, and given their values afterwards
  std::vector<Tensor> weights_;
};

constexpr std::string_view image = "float[batch,3,8,width] image";
constexpr std::string_view image_bounds = "image[1..3,3,8,8..20]";

Model cnn() {
  Tracer t;
  Name x = t.conv("image", t.weights({4, 3, 3, 3}), 1);
  x = t.add("BatchNormalization",
            {x, t.weights({4}), t.weights({4}), t.weights({4}), t.constant("float[4] {1, 2, 3, 4}")});
  const Name skip = t.add("Relu", {x});
  x = t.add("MaxPool<kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1>", {skip});
  x = t.add("Add", {x, t.add("HardSwish", {t.conv(x, t.weights({4, 4, 3, 3}), 1)})});
  // A channel shuffle.
  const Name batch = t.size(x, 0), height = t.size(x, 2), width = t.size(x, 3);
  const Name half = t.add("Cast<to = 7>", {t.add("Div", {t.size(x, 1), t.integer(2)})});
  x = t.add("Transpose<perm = [0, 2, 1, 3, 4]>", {t.view(x, {batch, t.integer(2), half, height, width})});
  x = t.view(x, {batch, t.integer(-1), height, width});
  // Up to the size of the skip connection, as in a U-Net.
  const Name leading = t.add("Slice", {t.add("Shape", {x}), t.list({0}), t.list({2}), t.list({0})});
  const Name target = t.add("Concat<axis = 0>", {leading, t.sizes({t.size(skip, 2), t.size(skip, 3)})});
  x = t.add("Concat<axis = 1>", {skip, t.add(R"(Resize<mode = "linear">)", {x, "", "", target})});
  x = t.add("GlobalAveragePool", {x});
  x = t.add("Gemm<transB = 1>", {t.view(x, {t.size(x, 0), t.integer(-1)}), t.weights({5, 8}), t.weights({5})});
  return t.finish(image, "float[batch,5]", t.add("Softmax", {x}));
}

Name attention(Tracer& t, const Name& x, const Name& mask) {
  const auto heads = [&](std::string_view order) {
    const Name projected = t.linear(x, 8, 8);
    const Name split = t.view(projected, {t.size(projected, 0), t.size(projected, 1), t.integer(-1), t.integer(4)});
    return t.add(fmt::format("Transpose<perm = [{}]>", order), {split});
  };
  const Name scores = t.add("Div", {t.add("MatMul", {heads("0, 2, 1, 3"), heads("0, 2, 3, 1")}), t.number(2)});
  const Name shares = t.add("Softmax<axis = -1>", {t.add("Where", {mask, scores, t.number(-1e4)})});
  const Name mixed = t.add("Transpose<perm = [0, 2, 1, 3]>", {t.add("MatMul", {shares, heads("0, 2, 1, 3")})});
  const Name rows = t.view(mixed, {t.add("Mul", {t.size(mixed, 0), t.size(mixed, 1)}), t.integer(-1)});
  return t.view(t.add("Gemm", {rows, t.weights({8, 8})}), {t.size(x, 0), t.integer(-1), t.integer(8)});
}

Name normalised(Tracer& t, const Name& x) {
  const Name centred = t.add("Sub", {x, t.add("ReduceMean<axes = [-1]>", {x})});
  const Name variance = t.add("ReduceMean<axes = [-1]>", {t.add("Pow", {centred, t.number(2)})});
  return t.add("Div", {centred, t.add("Sqrt", {t.add("Add", {variance, t.number(1e-5)})})});
}

Model transformer() {
  Tracer t;
  const Name batch = t.size("tokens", 0), length = t.size("tokens", 1);
  const Name positions = t.add("Slice", {t.weights({32, 8}), t.list({0}), t.sizes({length}), t.list({0}), t.list({1})});
  Name x = t.add("Add", {t.add("Gather", {t.weights({256, 8}), "tokens"}), positions});
  const Name first = t.expand(t.weights({1, 1, 8}), {batch, t.integer(-1), t.integer(-1)});
  x = t.add("Concat<axis = 1>", {first, x});
  const Name places = t.add("Range", {t.integer(0), t.add("Cast<to = 7>", {t.size(x, 1)}), t.integer(1)});
  const Name causal = t.add("LessOrEqual", {places, t.add("Unsqueeze", {places, t.list({1})})});
  const Name mask = t.expand(causal, {batch, t.integer(1), t.size(x, 1), t.size(x, 1)});
  for (int layer = 0; layer < 2; ++layer) {
    x = normalised(t, t.add("Add", {x, attention(t, x, mask)}));
    const Name wide = t.linear(x, 8, 16);
    const Name gate = t.add("Add", {t.add("Erf", {t.add("Div", {wide, t.number(1.414)})}), t.number(1)});
    x = t.add("Add", {x, t.linear(t.add("Mul", {wide, gate}), 16, 8)});
    x = t.add("LayerNormalization", {x, t.weights({8}), t.weights({8})});
  }
  x = t.add("Gather<axis = 1>", {x, t.integer(-1)});
  return t.finish("int64[batch,length] tokens", "float[batch,8]", t.add("Tanh", {x}));
}

Model quantised_cnn() {
  Tracer t;
  const auto rounded = [&](const Name& x) {
    const Name scale = t.number(0.05), zero = t.constant("uint8 {128}");
    return t.add("DequantizeLinear", {t.add("QuantizeLinear", {x, scale, zero}), scale, zero});
  };
  const auto stored = [&](const Shape& shape) {
    const Name scales = t.constant("float[4] {0.01, 0.02, 0.03, 0.04}"), zeros = t.constant("int8[4] {0, 0, 0, 0}");
    return t.add("DequantizeLinear<axis = 0>", {t.weights(shape, DType::int8), scales, zeros});
  };
  Name x = rounded(t.conv(rounded("image"), stored({4, 3, 3, 3}), 2));
  x = rounded(t.add("Add", {x, rounded(t.conv(x, stored({4, 4, 3, 3}), 1))}));
  x = rounded(t.add("GlobalAveragePool", {x}));
  x = rounded(t.view(x, {t.size(x, 0), t.integer(-1)}));
  return t.finish(image, "float[batch,4]", rounded(t.add("Gemm<transB = 1>", {x, stored({4, 4})})));
}

struct Network {
  std::string name;
  Model (*make)();
  std::string_view bounds;
};

void PrintTo(const Network& network, std::ostream* out) { *out << network.name; }

class ExportedNetwork : public testing::TestWithParam<Network> {
 protected:
  ExportedNetwork() { scenario.runs = {must(seeded_run(scenario.model, scenario.options.bounds))}; }

  Scenario scenario{.model = GetParam().make(),
                    .devices = {must(load_profile("bounded"))},
                    .options = {.fallback = false, .bounds = std::string(GetParam().bounds)}};
};

TEST_P(ExportedNetwork, IsOneStepOnTheBoundedProfile) {
  scenario.expect.steps = {{"bounded", 1}, {"cpu", 0}};
  scenario.runs[0].expect.status = Status::ok;
  EXPECT_EQ(faults_of(scenario), "");
}

TEST_P(ExportedNetwork, NeedsItsBounds) {
  scenario.options.bounds.clear();
  EXPECT_GT(steps_on(observe(scenario), "cpu"), 0);
}

TEST_P(ExportedNetwork, SurvivesFuzzing) {
  const GeneratorOptions options{.around = scenario};
  for (std::uint64_t index = 0; index < 25; ++index) {
    EXPECT_EQ(faults_of(generate(test_seed(), index, options, all_operators())), "") << "case " << index;
  }
}

INSTANTIATE_TEST_SUITE_P(Small, ExportedNetwork,
                         testing::Values(Network{"cnn", cnn, image_bounds},
                                         Network{"transformer", transformer, "tokens[1..3,1..12]"},
                                         Network{"quantised", quantised_cnn, image_bounds}));

// The model has one input `x`, of 1 to 4 rows of 2, and one output `y`. It must run wholly on a bounded device.
void expect_run(const Model& model, const std::vector<double>& x, const std::vector<double>& y) {
  const auto tensor = [&](ValueId value, const std::vector<double>& numbers) {
    return Tensor::of_numbers(model.values[value].dtype, {std::ssize(numbers) / 2, 2}, numbers);
  };
  const Tensor expected = tensor(model.main().outputs[0], y);
  const Run run{.inputs = {{"x", tensor(model.main().inputs[0], x)}},
                .expect = {.status = Status::ok, .outputs = {{"y", expected.shape(), expected}}}};
  EXPECT_EQ(faults_of({.model = model,
                       .devices = {must(load_profile("bounded"))},
                       .options = {.fallback = false, .bounds = "x[1..4,2]"},
                       .expect = {.steps = {{"bounded", 1}, {"cpu", 0}}},
                       .runs = {run}}),
            "");
}

void expect_run(std::string_view text, const std::vector<double>& x, const std::vector<double>& y) {
  expect_run(must(parse_model_text(text)), x, y);
}

TEST(ExportedModel, OfOpsetSevenListsItsWeightsAsInputs) {
  expect_run(R"(<ir_version: 3, opset_import: ["" : 7]>
    g (float[N,2] x, int64[2] rows) => (float[?,2] y) <int64[2] rows = {-1, 2}> {
      clipped = Clip<min = 0.0, max = 3.0>(x)
      padded = Pad<pads = [0, 1, 0, 0], value = 9.0>(clipped)
      cut = Slice<starts = [0], ends = [2], axes = [1]>(padded)
      image = Unsqueeze<axes = [0, 1]>(cut)
      twice = Upsample<scales = [1.0, 1.0, 2.0, 1.0]>(image)
      kept, mask = Dropout<ratio = 0.5>(twice)
      y = Reshape(kept, rows)
    })",
             {-1, 2, 5, 4}, {9, 0, 9, 0, 9, 3, 9, 3});
}

TEST(ExportedModel, WithLocalFunctionsAndUnusedImports) {
  expect_run(R"(<ir_version: 10, opset_import: ["" : 18, "local" : 1, "ai.onnx.ml" : 3, "org.pytorch.aten" : 1]>
    g (float[N,2] x) => (float[?,2] y) { t = local.Leaky<slope = 0.5>(x)  y = local.Twice(t) }
    <domain: "local", opset_import: ["" : 18]>
    Leaky <slope> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }
    <domain: "local", opset_import: ["" : 18, "local" : 1]>
    Twice (a) => (b) { t = local.Leaky<slope = 0.25>(a)  b = Concat<axis = 0>(a, t) })",
             {-8, 2}, {-4, 2, -1, 2});
}

TEST(ExportedModel, WithOperatorsOfOnnxRuntime) {
  expect_run(R"(<ir_version: 8, opset_import: ["" : 17, "com.microsoft" : 1]>
    g (float[N,2] x) => (float[N,2] y) <float[2] bias = {0, -1}> {
      t = com.microsoft.Gelu(x)
      y = com.microsoft.BiasGelu(t, bias)
    })",
             {20, 0}, {20, -0.15865526});
}

TEST(ExportedModel, InHalfPrecision) {
  expect_run(R"(<ir_version: 8, opset_import: ["" : 17]>
    g (float16[N,2] x) => (float16[N,2] y) <float[2,2] full = {1, 0.5, -2, 4}> {
      half = Cast<to = 10>(full)
      product = MatMul(x, half)
      sum = Add(product, x)
      y = Relu(sum)
    })",
             {1, 2, 3, -1}, {0, 10.5, 8, 0});
}

TEST(ExportedModel, InEightBits) {
  expect_run(R"(<ir_version: 8, opset_import: ["" : 17]>
    g (int8[N,2] x) => (int8[N,2] y) <int8[2,2] w = {2, 0, 0, 8}, float s = {0.5}, int8 zero = {0}> {
      y = QLinearMatMul(x, s, zero, w, s, zero, s, zero)
    })",
             {-3, 5, 100, 100}, {-3, 20, 100, 127});
}

// A length-delimited field of a protobuf message that is shorter than 128 bytes.
std::string field(int number, const std::string& contents) {
  return std::string{char(number << 3 | 2), char(contents.size())} + contents;
}

TEST(ExportedModel, WithExternalData) {
  const Model bare = must(parse_model_text(R"(<ir_version: 3, opset_import: ["" : 8]>
    g (float[N,2] x, float[2] w) => (float[N,2] y) { y = Mul(x, w) })"));
  // Protobuf merges a second `graph` field into the first. This one holds float[2] w, stored outside.
  const std::string tensor = std::string("\x08\x02\x10\x01\x70\x01") + field(8, "w") +
                             field(13, field(1, "location") + field(2, "weights.bin")) +
                             field(13, field(1, "offset") + field(2, "4"));
  const float stored[] = {0, 2, -3};
  const std::string folder = testing::TempDir() + "fakenpu_external_data";
  ASSERT_TRUE(write_file(folder + "/weights.bin", {reinterpret_cast<const char*>(stored), sizeof(stored)}));
  ASSERT_TRUE(write_file(folder + "/model.onnx", to_onnx_bytes(bare) + field(7, field(5, tensor))));
  expect_run(must(load_model(folder + "/model.onnx")), {1, 2}, {2, -6});
}

}  // namespace
}  // namespace fakenpu::tests
