#include "sim/onnx/read/reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "sim/base/enum_names.h"
#include "sim/base/files.h"
#include "sim/onnx/read/patch.h"
#include "sim/onnx/write/writer.h"

namespace fakenpu {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string with_header(std::string_view graph, int opset = 21) {
  return fmt::format("<ir_version: 10, opset_import: [\"\" : {}]>\n{}", opset, graph);
}

std::string relu_with(std::string_view declarations) {
  return with_header(fmt::format("g (float[2] x) => (float[2] y) <{}> {{ y = Relu(x) }}", declarations));
}

std::string with_nodes(std::string_view nodes, int opset = 21) {
  return with_header(fmt::format("g (float[2] x) => (float[2] y) {{\n{}\n}}", nodes), opset);
}

template <class T>
std::string outcome(const Result<T>& result) {
  return result ? "ok" : fmt::format("{}: {}", name_of(result.error().status), result.error().message);
}

std::string refusal(const std::string& text) { return outcome(parse_model_text(text)); }

Model parsed(const std::string& text) {
  auto model = parse_model_text(text);
  EXPECT_EQ(outcome(model), "ok");
  return model.value_or(Model());
}

std::vector<std::string> ops_of(const Model& model) {
  std::vector<std::string> ops;
  for (const NodeId id : model.main().nodes) ops.push_back(qualified_op(model.nodes[id]));
  return ops;
}

std::string nested_ifs(std::size_t depth) {
  std::string nodes = "y0 = Relu(x)";
  for (std::size_t i = 0; i < depth; ++i) {
    nodes =
        fmt::format("y{} = If(c) <else_branch = e () => (n) {{ n = Neg(x) }}, then_branch = t () => (y{}) {{ {} }}>",
                    i + 1, i, nodes);
  }
  return with_header(fmt::format("g (float[2] x, bool c) => (y{}) {{ {} }}", depth, nodes));
}

TEST(Reader, ErrorsNameTheLineAndTheCause) {
  EXPECT_EQ(outcome(parse_model_text(with_nodes("# a = b {\nt = Abs(x)\ny = Rellu(t)"), "a.yaml", 10)),
            "invalid_model: a.yaml:14: node \"y\": unknown operator \"Rellu\" (did you mean \"Relu\"?)");
  const std::pair<std::string, std::string> cases[] = {
      {with_nodes("y = Relu(z)"), "model:3: node \"y\": it reads \"z\""},
      {with_nodes("y = Relu(x)\ny = Neg(x)"), "model:4: node \"y\": its output \"y\" is defined twice"},
      {with_nodes("t = Relu(x)"), "model:2: output \"y\": no node"},
      {with_nodes("y = Relu(x"), "model:4: syntax error at \"}\""},
      {with_nodes("y = Add(x)"), "input size 1"},
      {with_nodes("y = Elu<alhpa = 1.0>(x)"), "did you mean \"alpha\""},
      {with_nodes("y = Elu<alpha = 1e99>(x)"), "out of range"},
      {with_nodes("y = Gelu(x)", 17), "Gelu needs opset 20"},
      {with_nodes("y = Add(x, x)", 6), "only opsets 7 to 26"},
      {with_nodes("y = Relu(x)", 99), "opset 99 is not supported"},
      {with_nodes("y = my.Op(x)"), "no opset_import for its domain \"my\""},
      {with_nodes("y = SequenceLength(x)"), "SequenceLength does not take float32"},
      {with_nodes("a = Abs(y)\nb = Neg(a)\ny = Add(x, b)"),
       "model:3: the graph has a cycle: \"a\" -> \"b\" -> \"y\" -> \"a\""},
      {with_nodes("y = Relu(y)"), "cycle: \"y\" -> \"y\""},
      {with_header("g (string[2] x) => (y) { y = Neg(x) }"), "Neg does not take string"},
      {with_header("g (seq(float[2]) x) => (y) { y = Neg(x) }"), "Neg does not take sequence"},
      {with_header("g (x) => (x) {}"), "no element type"},
      {with_header("g (float[4611686018427387904,4] x) => (x) {}"), "limit_exceeded: model:2: input \"x\""},
      {relu_with("float[3] w = {1, 2}"), "initializer \"w\": it has 2 values, but float32[3] needs 3"},
      {relu_with("uint8 w = {300}"), "300 does not fit uint8"},
      {relu_with("float[-1] w = {}"), "negative size"},
      {relu_with("float[4611686018427387904,4] w = {}"), "overflows"},
      {relu_with("float[1000000000] w = {}"), "tensor size limit"},
      {relu_with("float[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1] w = {1}"), "rank limit"},
      {relu_with(R"(float[2] w = ["location": "w.bin"])"), "in a file of its own"},
      {relu_with("float32[1] w = {1}"), "says float, not float32"},
      {R"(<opset_import: ["" : 21]> g (float64[1] x) => (double[1] y) { y = Relu(x) })", "says double, not float64"},
      {"", "syntax error at the end of the text"},
  };
  for (const auto& [text, expected] : cases) EXPECT_THAT(refusal(text), HasSubstr(expected)) << text;
}

TEST(Reader, UntidyTextIsTheSameModel) {
  const Model tidy = parsed(with_nodes("y = Elu<alpha = 2.0>(x)"));
  EXPECT_EQ(parsed("\xef\xbb\xbf<ir_version: 10, opset_import: [\"ai.onnx\" : 21]>\r\n"
                   "g (float[2] x) => (float[2] y) {\r\n\ty = ai.onnx.Elu<alpha = 2>(x)  # why\r\n}"),
            tidy);
}

TEST(Reader, TakesAnOlderOpsetWhereItMeansTheSame) { EXPECT_EQ(parsed(with_nodes("y = Relu(x)", 6)).opset(""), 7); }

TEST(Reader, BindsToTheHighestImportOfADomain) {
  const Model model =
      parsed(R"(<ir_version: 10, opset_import: ["" : 13, "ai.onnx" : 20]> g (float[2] x) => (y) { y = Gelu(x) })");
  EXPECT_THAT(model.opsets, ElementsAre(Opset{"", 20}));
}

TEST(Reader, RefusesATypeThatNoOpsetTakes) {
  EXPECT_EQ(refusal(with_nodes("n = Shape(x)\nm = Neg(n)\ny = Sqrt(m)")),
            "invalid_model: model:5: node \"y\": Sqrt does not take int64 as operand 0");
  EXPECT_THAT(refusal(with_nodes("y = Gather(x, x)")), HasSubstr("Gather does not take float32 as operand 1"));
  EXPECT_THAT(refusal(with_nodes("b = Cast<to = 9>(x)  y = Add(b, b)")), HasSubstr("does not take bool"));
  EXPECT_EQ(refusal(with_nodes("n = Shape(x)  y = Relu(n)", 13)), "ok");
}

TEST(Reader, SortsNodesBehindWhatTheirBodiesCapture) {
  const Model model = parsed(with_header(R"(g (float[2] x, bool c) => (y) {
    y = If(c) <then_branch = a () => (u) { u = Abs(t) }, else_branch = b () => (x) {}>
    t = Neg(s)
    s = Relu(x)
  })"));
  EXPECT_THAT(ops_of(model), ElementsAre("Relu", "Neg", "If"));
  EXPECT_EQ(model.nodes[model.main().nodes[2]].captures.size(), 2);
}

TEST(Reader, ListedInitializersAreConstantsBelowIrVersion4) {
  const std::string rest = R"(, opset_import: ["" : 9]> g (float x, float k = {2}) => (y) { y = Add(x, k) })";
  EXPECT_EQ(parsed("<ir_version: 4" + rest).main().inputs.size(), 2);
  const Model old = parsed("<ir_version: 3" + rest);
  EXPECT_EQ(old.main().inputs.size(), 1);
  EXPECT_EQ(parse_model_bytes(to_onnx_bytes(old))->main().inputs.size(), 1);
}

std::string with_functions(std::string_view functions) {
  return fmt::format(R"(<ir_version: 10, opset_import: ["" : 21, "f" : 1]>
                        g (float[2] x) => (float[2] y) {{ y = f.F0(x) }} {})",
                     functions);
}

std::string function(std::string_view definition, int opset = 21) {
  return fmt::format("<domain: \"f\", opset_import: [\"\" : {}, \"f\" : 1]> {}\n", opset, definition);
}

TEST(Reader, InlinesFunctionsWithDefaultsAndAnotherOpset) {
  const Model model =
      parsed(with_functions(function("F0 (a) => (b) { t = f.F1(a)  b = f.F1<k = 3.0>(t) }") +
                            function("F1 <k: float = 0.5> (a) => (b) { b = Elu<alpha: float = @k>(a) }", 18)));
  ASSERT_THAT(ops_of(model), ElementsAre("Elu", "Elu"));
  EXPECT_EQ(model.nodes[model.main().nodes[0]].attribute_or("alpha", 0.0F), 0.5F);
  EXPECT_EQ(model.nodes[model.main().nodes[1]].attribute_or("alpha", 0.0F), 3.0F);
}

TEST(Reader, RefusesFunctionsThatCannotBeInlined) {
  EXPECT_THAT(refusal(with_functions(function("F0 (a) => (b) { b = f.F0(a) }"))), HasSubstr("\"F0\" calls itself"));
  EXPECT_THAT(refusal(with_functions(function("F0 (a) => (b) { b = Softmax(a) }", 11))), HasSubstr("differs"));
  std::string doubling;
  for (int i = 0; i < 23; ++i) {
    doubling += function(fmt::format("F{} (a) => (b) {{ t = f.F{}(a)  b = f.F{}(t) }}", i, i + 1, i + 1));
  }
  EXPECT_THAT(refusal(with_functions(doubling)), HasSubstr("expand past the limit of 4000000 nodes"));
}

TEST(Reader, RefusesFunctionsThatCopyAConstantPastTheLimit) {
  const std::string constant = fmt::format("float[20000] {{{}}}", fmt::join(std::vector(20000, 1), ","));
  const auto copied = [&](int doublings, std::string_view leaf) {
    std::string functions = function(fmt::format("F0 (a) => (b) {{ b = f.F1<k = {}>(a) }}", constant));
    for (int i = 1; i <= doublings; ++i) {
      functions += function(fmt::format(
          "F{0} <k> (a) => (b) {{ t = f.F{1}<k: tensor = @k>(a)  b = f.F{1}<k: tensor = @k>(t) }}", i, i + 1));
    }
    return with_functions(functions + function(fmt::format("F{} <k> (a) => (b) {{ c = Constant<{}>()  b = Neg(a) }}",
                                                           doublings + 1, leaf)));
  };
  for (const std::string& leaf : {"value = " + constant, std::string("value: tensor = @k")}) {
    EXPECT_EQ(parsed(copied(3, leaf)).nodes.size(), 16);
    EXPECT_THAT(refusal(copied(17, leaf)), HasSubstr("expand past the limit of 1073741824 bytes"));
  }
}

TEST(Reader, HoldsADefaultToTheShapeOfItsInput) {
  const auto with_input = [](std::string_view dims) {
    return fmt::format(R"(<ir_version: 10, opset_import: ["" : 21]>
                          g (float[{}] x) => (float[] y) <float[2] x = {{1, 2}}> {{ y = Neg(x) }})",
                       dims);
  };
  for (const char* dims : {"2", "N", ""}) EXPECT_EQ(outcome(parse_model_text(with_input(dims))), "ok");
  for (const char* dims : {"3", "2,1"}) EXPECT_THAT(refusal(with_input(dims)), HasSubstr("default has the shape [2]"));
}

TEST(Reader, TakesACarriageReturnAsALineEnd) {
  const Model model = parsed("# note\r<opset_import: [\"\" : 21]>\rg (float x) => (float y) { y = Neg(x) }\r");
  EXPECT_THAT(ops_of(model), ElementsAre("Neg"));
}

TEST(Reader, HoldsNestingToItsLimit) {
  const auto too_deep = AllOf(HasSubstr("limit_exceeded"), HasSubstr("subgraph depth limit of 24"));
  EXPECT_THAT(refusal(nested_ifs(limits::subgraph_depth + 1)), too_deep);
  EXPECT_THAT(refusal(nested_ifs(500)), too_deep);

  Model model = parsed(nested_ifs(limits::subgraph_depth));
  EXPECT_EQ(outcome(parse_model_bytes(to_onnx_bytes(model))), "ok");
  for (int extra = 0; extra < 30; ++extra) {
    const GraphId body = model.graphs.add(model.main());
    model.main().nodes = {model.nodes.add({.op = "Op", .domain = "com.microsoft", .attributes = {{"body", body}}})};
    EXPECT_THAT(outcome(parse_model_bytes(to_onnx_bytes(model))), too_deep) << extra;
  }
}

TEST(Reader, RefusesEveryTruncation) {
  const std::string bytes = to_onnx_bytes(parsed(relu_with("float[2] w = {1, 2}")));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THAT(outcome(parse_model_bytes(bytes.substr(0, size))), HasSubstr("truncated")) << size;
  }
}

TEST(Reader, SortsALongChainWrittenBackwards) {
  constexpr int length = 50'000;
  std::string nodes;
  for (int i = length; i > 0; --i) nodes += fmt::format("v{} = Neg(v{})\n", i, i - 1);
  const Model model = parsed(with_header(fmt::format("g (float v0) => (v{}) {{ {} }}", length, nodes)));
  ASSERT_EQ(model.main().nodes.size(), length);
  EXPECT_EQ(label(model, model.main().nodes.front()), "v1");
}

class ReaderOfFiles : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(root_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(root_); }

  std::string path(std::string_view name) const { return fmt::format("{}/{}", root_, name); }
  std::string write(std::string_view name, std::string_view contents) const {
    EXPECT_TRUE(write_file(path(name), contents));
    return path(name);
  }
  Result<Model> load_external(std::string_view keys) const {
    return load_model(write("in/m.onnxtxt", relu_with(fmt::format("uint8[2] w = [\"location\": {}]", keys))));
  }

 private:
  std::string root_ = ::testing::TempDir() + "fakenpu é XXXXXX";
};

TEST_F(ReaderOfFiles, TellsBinaryFromTextByContent) {
  const std::string text = relu_with("float[2] w = {1, 2}");
  const Model model = parsed(text);
  EXPECT_EQ(load_model(write("text.onnx", text)), model);
  EXPECT_EQ(load_model(write("binary.txt", to_onnx_bytes(model))), model);
  EXPECT_THAT(outcome(load_model(write("empty.onnx", ""))), HasSubstr("empty.onnx: the file is empty"));
  EXPECT_THAT(outcome(load_model(write("lfs.onnx", "version https://git-lfs"))), HasSubstr("Git LFS pointer"));
  EXPECT_THAT(outcome(load_model(path("absent"))), AllOf(HasSubstr("invalid_input"), HasSubstr("absent: cannot read")));
  EXPECT_THAT(outcome(load_model(path(""))), HasSubstr("Is a directory"));
}

TEST_F(ReaderOfFiles, ReadsExternalDataInsideTheFolderOnly) {
  write("in/data/w.bin", "abcd");
  write("outside.bin", "abcd");
  ASSERT_EQ(symlink("../outside.bin", path("in/link.bin").c_str()), 0);
  ASSERT_EQ(mkfifo(path("in/pipe").c_str(), 0600), 0);

  const auto model = load_external(R"("data/w.bin", "offset": "1", "length": "2")");
  ASSERT_EQ(outcome(model), "ok");
  EXPECT_THAT(model->values[model->main().initializers[0]].initializer.as<char>(), ElementsAre('b', 'c'));

  const std::pair<std::string, std::string> cases[] = {
      {R"("../outside.bin")", "outside the model's folder"},
      {R"("link.bin")", "outside the model's folder"},
      {fmt::format("\"{}\"", path("outside.bin")), "outside the model's folder"},
      {R"("pipe")", "not a plain file"},
      {R"("absent.bin")", "No such file"},
      {R"("data/w.bin", "offset": "3")", "too few"},
      {R"("data/w.bin", "offset": "18446744073709551615")", "too few"},
      {R"("data/w.bin", "offset": "-1")", "not a number of bytes"},
      {R"("data/w.bin", "length": "3")", "but it needs 2"},
  };
  for (const auto& [keys, expected] : cases) EXPECT_THAT(outcome(load_external(keys)), HasSubstr(expected)) << keys;
}

TEST_F(ReaderOfFiles, APatchedModelInAnotherFolderHoldsTheExternalDataOfItsFunctions) {
  write("in/w.bin", "ab");
  write("in/model", R"(<ir_version: 10, opset_import: ["" : 21, "my" : 1]> g () => (uint8[2] y) { y = my.F() }
      <domain: "my", opset_import: ["" : 21]> F () => (y) { y = Constant<value = uint8[2] w = ["location": "w.bin"]>() })");
  const auto model = load_model(path("in/model"));
  ASSERT_EQ(outcome(model), "ok");
  const auto patched = patched_model(path("in/model"), *model, *model, path("moved.onnx"));
  ASSERT_EQ(outcome(patched), "ok");
  EXPECT_EQ(outcome(parse_model_bytes(*patched)), "ok");
}

TEST_F(ReaderOfFiles, FollowsLinksIntoTheFolderThatTheModelLinksInto) {
  write("in/data/model", relu_with(R"(uint8[2] w = ["location": "w.bin"])"));
  write("in/data/weights", "ab");
  write("outside.bin", "ab");
  std::filesystem::create_directory(path("snapshot"));
  std::filesystem::create_symlink("../in/data/model", path("snapshot/m.onnx"));
  std::filesystem::create_symlink("../in/data/weights", path("snapshot/w.bin"));
  EXPECT_EQ(outcome(load_model(path("snapshot/m.onnx"))), "ok");

  std::filesystem::remove(path("snapshot/w.bin"));
  std::filesystem::create_symlink("../outside.bin", path("snapshot/w.bin"));
  EXPECT_THAT(outcome(load_model(path("snapshot/m.onnx"))), HasSubstr("outside the model's folder"));
}

TEST_F(ReaderOfFiles, NamesTheOrtFormat) {
  EXPECT_THAT(outcome(load_model(write("m.ort", std::string_view("\x14\0\0\0ORTM\0\0", 10)))),
              AllOf(HasSubstr(".ort format"), HasSubstr("give the .onnx file")));
}

TEST(Reader, KeepsTheNewestOpsetOnlyWhereItIsNeeded) {
  EXPECT_EQ(parsed(with_nodes("y = BitCast<to = 1>(x)", 26)).opset(""), 26);
  EXPECT_EQ(parsed(with_nodes("y = Relu(x)", 26)).opset(""), 25);
}

TEST_F(ReaderOfFiles, ReadsATensor) {
  const Tensor tensor = Tensor::of_numbers(DType::float64, {300}, std::vector<double>(300, 0.1));
  const std::string bytes = to_onnx_bytes(tensor, "x");
  EXPECT_EQ(load_tensor(write("x.pb", bytes)), tensor);
  EXPECT_THAT(outcome(load_tensor(write("cut.pb", bytes.substr(0, 99)))), HasSubstr("truncated"));
}

}  // namespace
}  // namespace fakenpu
