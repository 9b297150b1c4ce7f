#include "sim/onnx/read/all_operators.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <glob.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <thread>
#include <utility>

#include "sim/base/child.h"
#include "sim/base/enum_names.h"
#include "sim/onnx/read/dry_run.h"
#include "sim/onnx/read/reader.h"
#include "sim/onnx/runtime/one_node.h"
#include "sim/onnx/runtime/ort_kernels.h"
#include "sim/onnx/runtime/ort_library.h"
#include "sim/onnx/write/writer.h"

namespace fakenpu {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

Model model_of(std::string_view graph, int opset = 21) {
  auto model = parse_model_text(
      fmt::format(R"(<ir_version: 10, opset_import: ["" : {}, "com.microsoft" : 1, "my" : 1]> g {})", opset, graph));
  EXPECT_TRUE(model) << model.error().message;
  return std::move(model).value();
}

std::string describe(const Error& error) { return fmt::format("{}: {}", name_of(error.status), error.message); }

// Each named dimension of an input is 1..8.
std::string infer(const Operators& operators, std::string_view graph) {
  const Model model = model_of(graph, 23);
  const Node& node = model.nodes[model.main().nodes[0]];
  Symbols symbols;
  std::vector<Facts> facts;
  for (const ValueId id : node.inputs) {
    const Value& value = model.values[id];
    facts.push_back(value.initializer ? Facts::of_constant(value.initializer) : Facts{value.dtype, false, Dims()});
    for (const DeclaredDim& dim : value.dims.value_or(std::vector<DeclaredDim>())) {
      facts.back().dims->push_back(dim.size ? Dim::fixed(*dim.size) : symbols.add(1, 8));
    }
  }
  std::vector<const Facts*> inputs;
  inputs.reserve(facts.size());
  for (const Facts& input : facts) inputs.push_back(&input);
  std::vector<Facts> outputs(node.outputs.size());
  const auto inferred = operators.infer({model, node, inputs, outputs, symbols});
  return inferred ? to_string(outputs[0]) : describe(inferred.error());
}

// The last output of the one node, whose inputs are all initializers.
std::string compute(const Operators& operators, std::string_view graph, std::size_t bytes_max = 1000) {
  const Model model = model_of(fmt::format("() => (y) {}", graph));
  const Node& node = model.nodes[model.main().nodes[0]];
  std::vector<const Tensor*> inputs;
  for (const ValueId id : node.inputs) inputs.push_back(id ? &model.values[id].initializer : nullptr);
  for (const ValueId id : node.captures) inputs.push_back(&model.values[id].initializer);
  std::vector<Tensor> outputs(node.outputs.size());
  if (const auto done = operators.compute({model, node, inputs, outputs, bytes_max}); !done)
    return describe(done.error());
  std::string text = to_string(outputs.back().shape());
  for (std::size_t i = 0; i < outputs.back().size(); ++i) text += fmt::format(" {:g}", outputs.back().number(i));
  return text;
}

std::unique_ptr<Operators> kernels_of(const std::string& library) {
  return make_ort_kernels([=] { return load_ort_library(library).transform([](const auto& ort) { return ort.api; }); });
}

std::vector<std::string> in_python_packages(std::string_view prefix, std::string_view pattern) {
  glob_t found{};
  glob(fmt::format("{}/lib/python3.11/site-packages/{}", prefix, pattern).c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

constexpr std::string_view cumulative_sum = "<float[3] x = {1, 2, 3}, int64 a = {0}> { y = CumSum(x, a) }";

void expect_shapes(const Operators& operators) {
  EXPECT_EQ(infer(operators, "(float[N,4,W] x) => (y) { y = Hardmax(x) }"), "float32[1..8,4,1..8]");
  EXPECT_EQ(infer(operators, "(float[N,9] x) => (y) <int64[1] k = {2}> { y, i = TopK(x, k) }"), "float32[1..8,2]");
  EXPECT_EQ(infer(operators, "(float[N,1,4,4] x) => (y) { y, i = Unique(x) }"), "float32[?]");
  EXPECT_EQ(infer(operators, "(float[2,2] x) => (y) { y = Det(x) }"), "float32[]");
  EXPECT_EQ(infer(operators, "(float[N,4] x) => (y) { y = com.microsoft.Gelu(x) }"), "float32[1..8,4]");
  EXPECT_EQ(infer(operators, "(float[N] x) => (y) { y = my.Op(x) }"), "undefined[...]");
  EXPECT_THAT(infer(operators, "(float[2] x, int64[2] k) => (y) { y = PRelu(x, k) }"), HasSubstr("invalid_model"));
}

void expect_results(const Operators& operators) {
  EXPECT_EQ(compute(operators, cumulative_sum), "[3] 1 3 6");
  EXPECT_EQ(compute(operators, "<float[0] x = {}, int64 a = {0}> { y = CumSum(x, a) }"), "[0]");
  EXPECT_EQ(compute(operators, R"(<float[3] x = {5, 5, 7}> { u, "", "", y = Unique(x) })"), "[2] 2 1");
  EXPECT_EQ(compute(operators, R"(<float[2] x = {1, 2}, float s = {0}, float k = {10}> {
      last, y = Scan(s, x) <num_scan_inputs = 1, body = b (float sum, float e) => (float next, float out) {
        next = Add(sum, e)
        out = Mul(next, k)
      }> })"),
            "[2] 10 30");
  EXPECT_EQ(compute(operators, R"(<uint8[2] x = {3, 3}, float s = {0.25}, uint8 z = {0}> {
      y = com.microsoft.QLinearSoftmax<opset = 13>(x, s, z, s, z) })"),
            "[2] 2 2");
  EXPECT_THAT(compute(operators, "<float[1] x = {1}, int64 a = {5}> { y = CumSum(x, a) }"), HasSubstr("invalid_input"));
  EXPECT_THAT(compute(operators, "<float x = {1}> { y = my.Op(x) }"), HasSubstr("unsupported"));
  EXPECT_THAT(compute(operators, cumulative_sum, 8), HasSubstr("limit_exceeded"));
}

TEST(ForeignOperators, InferShapesAndKeepBounds) { expect_shapes(*make_all_operators()); }

TEST(ForeignOperators, Compute) { expect_results(*make_all_operators()); }

TEST(ForeignOperators, FallBackOnWhatTheModelDeclares) {
  EXPECT_EQ(infer(*make_all_operators(), "(float[N] x) => (int32[N,M,2] y) { y = my.Op(x) }"), "int32[1..8,?,2]");
}

TEST(ForeignOperators, RefuseAttributesThatLibonnxWouldIndexWith) {
  const auto operators = make_all_operators();
  EXPECT_EQ(infer(*operators, "(float[2,2] x, int64[2,1] i) => (y) { y = GatherND<batch_dims = -99>(x, i) }"),
            "invalid_model: batch_dims is -99, outside 0..32");
  EXPECT_EQ(infer(*operators, "(float[2] x) => (y) { y, mean = LayerNormalization<axis = -2>(x, x) }"),
            "invalid_model: axis is -2, outside -1..32");
}

TEST(ForeignOperators, TakeDeclaredSizesWhereInferenceLeavesThemOpen) {
  const auto operators = make_all_operators();
  EXPECT_EQ(infer(*operators, "(float[N,2,2] x) => (float[N,2,2] y) { y = com.microsoft.Inverse(x) }"),
            "float32[1..8,2,2]");
  EXPECT_EQ(infer(*operators, "(float[N,3] a, float[5,3] b) => (float[N,5] y) { y = com.microsoft.CDist(a, b) }"),
            "float32[1..8,5]");
}

TEST(ForeignOperators, RefuseARemainderOfZero) {
  EXPECT_THAT(compute(*make_all_operators(), "<int64 a = {1}, int64 b = {0}> { y = Mod(a, b) }"),
              HasSubstr("invalid_input"));
}

// These divisions stop the process on x86 only.
#ifdef __x86_64__
TEST(ForeignOperators, RefuseANodeThatCrashesInference) {
  EXPECT_THAT(infer(*make_all_operators(),
                    "(float[1,2,4] x) => (y) { y = Attention<q_num_heads = 1, kv_num_heads = 0>(x, x, x) }"),
              AllOf(HasSubstr("invalid_model"), HasSubstr("crashes"), HasSubstr("kv_num_heads = 0")));
}

TEST(DryRunKernels, ComputeAsUsualAndOutliveACrash) {
  const auto operators = make_all_operators();
  const DryRunKernels guarded(*operators);
  EXPECT_EQ(compute(guarded, cumulative_sum), "[3] 1 3 6");
  EXPECT_THAT(compute(guarded, "<int32 a = {-2147483648}, int32 b = {-1}> { y = Mod(a, b) }"), HasSubstr("crashes"));
}
#endif

// Answers with its process id. "spoil" makes it crash on any later question, as a write past an array could.
Result<std::string> tell_process(const std::string& question) {
  static bool is_spoilt = false;
  if (question == "crash" || std::exchange(is_spoilt, question == "spoil")) std::raise(SIGKILL);
  if (question == "refuse") return std::unexpected(Error{Status::limit_exceeded, "too much"});
  return std::to_string(getpid());
}

std::string ask(RuleProcess& rule, const std::string& question) {
  const Result<std::string> answer = rule.ask({Model(), Node(), {}, {}, Symbols()}, question);
  return answer ? *answer : describe(answer.error());
}

TEST(RuleProcess, ServesManyQuestionsAndBlamesOnlyTheOneThatCrashesIt) {
  RuleProcess rule(tell_process);
  const std::string first = ask(rule, "");
  EXPECT_NE(first, std::to_string(getpid()));
  EXPECT_EQ(ask(rule, "refuse"), "limit_exceeded: too much");
  EXPECT_EQ(ask(rule, "spoil"), first);
  EXPECT_THAT(ask(rule, ""), AllOf(testing::MatchesRegex("[0-9]+"), testing::Ne(first)));
  EXPECT_THAT(ask(rule, "crash"), AllOf(HasSubstr("invalid_model"), HasSubstr("crashes")));
  EXPECT_THAT(ask(rule, ""), testing::MatchesRegex("[0-9]+"));
}

TEST(RuleProcess, IsNotSharedWithAForkAndHoldsNoPipeOpenAndEndsWithItsOwner) {
  std::array<int, 2> pipe_ends{};
  ASSERT_EQ(pipe2(pipe_ends.data(), O_NONBLOCK), 0);
  std::optional<RuleProcess> rule(std::in_place, tell_process);
  const std::string ours = ask(*rule, "");
  close(pipe_ends[1]);
  char byte = 0;
  EXPECT_EQ(read(pipe_ends[0], &byte, 1), 0);
  close(pipe_ends[0]);

  const auto ask_in_fork = [&] {
    const bool is_shared = ask(*rule, "") == ours;
    rule.reset();
    if (is_shared) _exit(1);
  };
  EXPECT_EQ(try_in_child(ask_in_fork), 0);
  EXPECT_EQ(ask(*rule, ""), ours);
  rule.reset();
  EXPECT_NE(kill(std::stoi(ours), 0), 0);
}

TEST(ForeignOperators, RefuseANodeWhoseInferenceTakesAllMemory) {
  EXPECT_THAT(infer(*make_all_operators(), R"((float[2] x) => (y) {
      y = Scan(x) <num_scan_inputs = 500000000, body = b (float e) => (float out) { out = Neg(e) }> })"),
              AllOf(HasSubstr("invalid_model"), HasSubstr("num_scan_inputs = 500000000")));
}

TEST(ForeignOperators, RefuseAHugeOutputBeforeMakingIt) {
  EXPECT_THAT(compute(*make_all_operators(), "<int64 n = {500000000000}> { y = HannWindow(n) }"),
              AllOf(HasSubstr("limit_exceeded"), HasSubstr("float32[500000000000]")));
  // ConvTranspose has a built-in rule, which saves asking libonnx.
  EXPECT_THAT(compute(*make_all_operators(), R"(<float[1,1,2,2] x = {1, 2, 3, 4}, float[1,1,1,1] w = {1}> {
      y = ConvTranspose<strides = [999999, 999999]>(x, w) })"),
              AllOf(HasSubstr("limit_exceeded"), HasSubstr("float32[1,1,1000000,1000000]")));
}

TEST(ForeignOperators, DrawTheSameRandomNumbersEachTime) {
  const auto operators = make_all_operators();
  const std::string first = compute(*operators, "{ y = RandomNormal<shape = [4]>() }");
  EXPECT_THAT(first, HasSubstr("[4] "));
  EXPECT_EQ(compute(*operators, "{ y = RandomNormal<shape = [4]>() }"), first);
}

TEST(OneNodeModel, KeepsThePortsOfABodyThatAForeignOperatorMayKnowByName) {
  const Model model = model_of(R"((int32[N] x) => (y) { y = com.microsoft.GreedySearch(x) <decoder =
      d (int32[N,8] input_ids, float v0) => (float[N,8] logits) { logits = Cast<to = 1>(input_ids) }> })");
  const Value operand{.dtype = DType::int32};
  EXPECT_THAT(to_onnx_text(one_node_model(model, model.nodes[model.main().nodes[0]], {&operand, 1})).value(),
              HasSubstr("(int32[N,8] input_ids, float v2) => (float[N,8] logits)"));
}

TEST(OrtKernels, WorkWithoutLibonnx) {
  expect_shapes(*kernels_of(""));
  expect_results(*kernels_of(""));
}

TEST(OrtKernels, ServeSeveralThreads) {
  const auto kernels = kernels_of("");
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) threads.emplace_back([&] { EXPECT_EQ(compute(*kernels, cumulative_sum), "[3] 1 3 6"); });
}

TEST(OrtKernels, SayWhyTheLibraryDidNotLoad) {
  EXPECT_THAT(compute(*kernels_of("./absent.so"), cumulative_sum),
              AllOf(HasSubstr("unsupported"), HasSubstr("absent.so")));
  EXPECT_THAT(compute(*kernels_of("libm.so.6"), cumulative_sum), HasSubstr("not ONNX Runtime"));
}

TEST(OrtKernels, WorkWithTheLibraryOfThePythonPackage) {
  const char* prefix = std::getenv("FAKENPU_PYTHON_PREFIX");
  if (prefix == nullptr) GTEST_SKIP() << "FAKENPU_PYTHON_PREFIX is not set";
  const std::string library = in_python_packages(prefix, "onnxruntime/capi/libonnxruntime.so.*").at(0);

  EXPECT_NE(load_ort_library(library).value().version, load_ort_library().value().version);
  expect_results(*kernels_of(library));
  expect_results(*make_all_operators());
}

std::vector<Facts> case_tensors(const std::string& prefix, const ValueIds& ids, const std::vector<ValueId>& listed) {
  std::vector<Facts> facts;
  for (const ValueId id : ids) {
    const std::string path = fmt::format("{}_{}.pb", prefix, std::ranges::find(listed, id) - listed.begin());
    facts.push_back(id ? Facts::of_constant(load_tensor(path).value()) : Facts());
  }
  return facts;
}

// With the inputs as constants, as fixed shapes, with one size at a time as a range, and with all of them.
void expect_sound_facts(const Operators& operators, const Model& model, const std::string& folder) {
  const Node& node = model.nodes[NodeId(0)];
  std::vector<Facts> facts = case_tensors(folder + "/test_data_set_0/input", node.inputs, model.main().inputs);
  const auto expected = case_tensors(folder + "/test_data_set_0/output", node.outputs, model.main().outputs);
  std::vector<const Facts*> inputs(facts.size());
  for (std::size_t i = 0; i < facts.size(); ++i) inputs[i] = node.inputs[i] ? &facts[i] : nullptr;
  Symbols symbols;
  const auto check = [&] {
    std::vector<Facts> outputs(node.outputs.size());
    const auto inferred = operators.infer({model, node, inputs, outputs, symbols});
    ASSERT_TRUE(inferred) << folder << ": " << inferred.error().message;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      EXPECT_TRUE(!node.outputs[i] ||
                  (outputs[i].dtype == expected[i].dtype && outputs[i].admits(expected[i].value.shape())))
          << folder << ": " << to_string(outputs[i]) << " for " << to_string(expected[i]);
    }
  };

  check();
  std::vector<Dim*> dims;
  for (Facts& input : facts) {
    if (!input.dims) continue;
    input = {input.dtype, false, input.dims};
    for (Dim& dim : *input.dims) dims.push_back(&dim);
    check();
  }
  for (Dim* dim : dims) {
    const Dim fixed = std::exchange(*dim, symbols.add(dim->min, dim->max + 1));
    check();
    *dim = fixed;
  }
  for (Dim* dim : dims) *dim = symbols.add(dim->min, dim->max + 1);
  check();
}

TEST(OperatorCasesOfOnnx, LoadRoundTripAndHaveSoundFacts) {
  const char* prefix = std::getenv("FAKENPU_PYTHON_PREFIX");
  if (prefix == nullptr) GTEST_SKIP() << "FAKENPU_PYTHON_PREFIX is not set";
  const auto operators = make_all_operators();
  const std::vector<std::string> folders = in_python_packages(prefix, "onnx/backend/test/data/node/*");
  std::size_t loaded = 0;
  for (const std::string& folder : folders) {
    const auto model = load_model(folder + "/model.onnx");
    if (!model) {
      EXPECT_THAT(model.error().message, HasSubstr("only opsets 7 to 26"));
      continue;
    }
    ++loaded;
    const auto again = to_onnx_text(*model).and_then([](const std::string& text) { return parse_model_text(text); });
    EXPECT_TRUE(again && to_onnx_bytes(*again) == to_onnx_bytes(*model)) << folder;
    // The files of a container hold no tensor.
    if (model->nodes.size() == 1 && model->graphs.size() == 1 &&
        std::ranges::none_of(model->values, is_container, &Value::dtype))
      expect_sound_facts(*operators, *model, folder);
  }
  fmt::print("{} of {} cases load; the others need another opset\n", loaded, folders.size());
  EXPECT_GT(loaded, 1500);
}

}  // namespace
}  // namespace fakenpu
