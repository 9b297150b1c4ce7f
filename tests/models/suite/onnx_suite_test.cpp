// The test data of ONNX's Python package: its operator cases, and nine real networks.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "drivers_fake/profile/load.h"
#include "fuzz/reference/reference.h"
#include "scenarios/format/seeded.h"
#include "sim/base/fail.h"
#include "sim/onnx/read/reader.h"
#include "sim/onnx/runtime/ort_library.h"
#include "tests/models/support.h"

#include <onnxruntime_c_api.h>

namespace fakenpu::tests {
namespace {

namespace fs = std::filesystem;

// That of ONNX's own test runner.
constexpr Tolerance tolerance{1e-3, 1e-7};

class OnnxData : public testing::Test {
 protected:
  void SetUp() override {
    const char* prefix = std::getenv("FAKENPU_PYTHON_PREFIX");
    if (prefix == nullptr) GTEST_SKIP() << "FAKENPU_PYTHON_PREFIX is not set; ci/test sets it";
    data = fs::path(prefix) / "lib/python3.11/site-packages/onnx/backend/test/data";
  }

  std::vector<fs::path> operator_cases() const {
    std::vector<fs::path> folders(fs::directory_iterator(data / "node"), {});
    std::ranges::sort(folders);
    return folders;
  }

  fs::path data;
};

struct Example {
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

Result<std::vector<Tensor>> load_tensors(const fs::path& folder, std::string_view kind) {
  std::vector<Tensor> tensors;
  for (fs::path file; fs::exists(file = folder / fmt::format("test_data_set_0/{}_{}.pb", kind, tensors.size()));) {
    FAKENPU_LET(tensor, load_tensor(file));
    tensors.push_back(tensor);
  }
  return tensors;
}

// Nothing for a case on strings or containers, which no device takes. tests/cli/test_host_only_values.py runs those.
std::optional<Example> load_example(const fs::path& folder, const Result<Model>& model) {
  if (model && std::ranges::any_of(model->values, is_host_only, &Value::dtype)) return std::nullopt;
  const auto inputs = load_tensors(folder, "input");
  const auto outputs = load_tensors(folder, "output");
  return inputs && outputs ? std::optional(Example{*inputs, *outputs}) : std::nullopt;
}

std::vector<Input> named_inputs(const Model& model, const Example& example) {
  std::vector<Input> inputs;
  for (const Tensor& tensor : example.inputs) {
    inputs.push_back({model.values[model.main().inputs.at(inputs.size())].name, tensor});
  }
  return inputs;
}

std::string mismatch(const std::vector<Tensor>& actual, const Example& example) {
  if (actual.size() != example.outputs.size()) return "the number of outputs differs";
  std::string text;
  for (std::size_t i = 0; i < actual.size(); ++i) text += difference(actual[i], example.outputs[i], tolerance);
  return text;
}

// Infers from the very operands, as constants. False if no built-in rule covers the node.
bool expect_exact_rule(const Model& model, const Example& example) {
  const Node& node = model.nodes[model.main().nodes[0]];
  IdVector<ValueId, Facts> facts(model.values.size());
  for (const ValueId value : model.main().initializers)
    facts[value] = Facts::of_constant(model.values[value].initializer);
  for (std::size_t i = 0; i < example.inputs.size(); ++i) {
    facts[model.main().inputs[i]] = Facts::of_constant(example.inputs[i]);
  }
  std::vector<const Facts*> inputs;
  for (const ValueId input : node.inputs) inputs.push_back(input ? &facts[input] : nullptr);
  std::vector<Facts> outputs(node.outputs.size());
  const Result<> inferred = BuiltinOperators().infer({model, node, inputs, outputs, Symbols()});
  EXPECT_TRUE(inferred) << inferred.error().message;
  for (std::size_t i = 0; i < example.outputs.size(); ++i) {
    const Facts& output = outputs[std::ranges::find(node.outputs, model.main().outputs[i]) - node.outputs.begin()];
    if (output.dtype == DType::undefined) continue;
    EXPECT_EQ(output.dtype, example.outputs[i].dtype());
    EXPECT_TRUE(output.admits(example.outputs[i].shape())) << to_string(output);
    EXPECT_TRUE(output.is_fixed() || node.is("NonZero") || node.is("NonMaxSuppression")) << to_string(output);
  }
  return outputs[0].dtype != DType::undefined;
}

// False if some node has no built-in kernel.
bool expect_right_kernels(const Model& model, const Example& example) {
  const Reference reference = run_reference(model, named_inputs(model, example), {}, BuiltinOperators());
  for (const Reference::Failure& failure : reference.failures) {
    EXPECT_EQ(failure.error.status, Status::unsupported) << failure.error.message;
  }
  EXPECT_EQ(reference.misfit.value_or(""), "");
  if (!reference.failures.empty() || reference.misfit) return false;
  std::vector<Tensor> outputs;
  for (const ValueId output : model.main().outputs) outputs.push_back(reference.values[output]);
  EXPECT_EQ(mismatch(outputs, example), "");
  return true;
}

TEST_F(OnnxData, BuiltinsPassEveryOperatorCaseThatTheyAccept) {
  const std::vector<fs::path> folders = operator_cases();
  int kernels = 0, rules = 0;
  for (const fs::path& folder : folders) {
    SCOPED_TRACE(folder.filename());
    const auto model = load_model(folder / "model.onnx");
    const auto example = load_example(folder, model);
    if (!model || !example) continue;  // the next test sees to it that ONNX Runtime passes none of these
    if (model->nodes.size() == 1) rules += expect_exact_rule(*model, *example) ? 1 : 0;
    kernels += expect_right_kernels(*model, *example) ? 1 : 0;
  }
  fmt::print("Of {} cases, the built-in kernels accept {} and the shape rules {}.\n", folders.size(), kernels, rules);
  EXPECT_GT(kernels, 350);
  EXPECT_GT(rules, 700);
}

// The file as it is, in one session of ONNX Runtime: none of our reading, writing or planning comes between.
class PlainSession {
 public:
  // Nothing if ONNX Runtime fails, or if an input or output is no plain tensor.
  static std::optional<std::vector<Tensor>> run(const fs::path& model, const std::vector<Tensor>& inputs) {
    PlainSession session;
    if (!session.open(model)) return std::nullopt;
    return session.run(inputs);
  }

  ~PlainSession() {
    for (OrtValue* value : values_) api_.ReleaseValue(value);
    for (const char* name : names_) allocator_->Free(allocator_, const_cast<char*>(name));
    api_.ReleaseSession(session_);
    api_.ReleaseSessionOptions(options_);
  }

 private:
  bool ok(OrtStatus* status) const {
    api_.ReleaseStatus(status);
    return status == nullptr;
  }

  bool open(const fs::path& model) {
    static OrtEnv* env = nullptr;
    return (env != nullptr || ok(api_.CreateEnv(ORT_LOGGING_LEVEL_FATAL, "tests", &env))) &&
           ok(api_.GetAllocatorWithDefaultOptions(&allocator_)) && ok(api_.CreateSessionOptions(&options_)) &&
           ok(api_.SetIntraOpNumThreads(options_, 1)) && ok(api_.SetSessionLogSeverityLevel(options_, 4)) &&
           ok(api_.SetSessionGraphOptimizationLevel(options_, ORT_DISABLE_ALL)) &&
           ok(api_.CreateSession(env, model.c_str(), options_, &session_));
  }

  std::optional<std::vector<Tensor>> run(const std::vector<Tensor>& inputs) {
    std::size_t outputs = 0;
    if (!ok(api_.SessionGetOutputCount(session_, &outputs))) return std::nullopt;
    const std::size_t count = inputs.size();
    values_.resize(count + outputs);
    for (std::size_t i = 0; i < values_.size(); ++i) {
      char* name = nullptr;
      if (!ok(i < count ? api_.SessionGetInputName(session_, i, allocator_, &name)
                        : api_.SessionGetOutputName(session_, i - count, allocator_, &name))) {
        return std::nullopt;
      }
      names_.push_back(name);
      if (i < count && !lend(inputs[i], values_[i])) return std::nullopt;
    }
    if (!ok(api_.Run(session_, nullptr, names_.data(), values_.data(), count, &names_[count], outputs,
                     &values_[count]))) {
      return std::nullopt;
    }
    std::vector<Tensor> results;
    for (std::size_t i = count; i < values_.size(); ++i) results.push_back(copy_of(values_[i]));
    return results;
  }

  bool lend(const Tensor& tensor, OrtValue*& value) const {
    return ok(api_.CreateTensorWithDataAsOrtValue(
        allocator_->Info(allocator_), const_cast<std::byte*>(tensor.bytes().data()), tensor.bytes().size(),
        tensor.shape().data(), tensor.rank(), static_cast<ONNXTensorElementDataType>(tensor.dtype()), &value));
  }

  Tensor copy_of(OrtValue* value) const {
    OrtTensorTypeAndShapeInfo* info = nullptr;
    ONNXTensorElementDataType dtype{};
    std::size_t rank = 0;
    void* elements = nullptr;
    Shape shape(limits::rank);
    const bool is_plain = ok(api_.GetTensorTypeAndShape(value, &info)) && ok(api_.GetTensorElementType(info, &dtype)) &&
                          ok(api_.GetDimensionsCount(info, &rank)) &&
                          ok(api_.GetDimensions(info, shape.data(), rank)) &&
                          ok(api_.GetTensorMutableData(value, &elements));
    api_.ReleaseTensorTypeAndShapeInfo(info);
    if (!is_plain) return {};
    shape.resize(rank);
    Tensor tensor(static_cast<DType>(dtype), shape);
    std::copy_n(static_cast<std::byte*>(elements), tensor.bytes().size(), tensor.writable_bytes().begin());
    return tensor;
  }

  const OrtApi& api_ = *must(load_ort_library()).api;
  OrtAllocator* allocator_ = nullptr;
  OrtSessionOptions* options_ = nullptr;
  OrtSession* session_ = nullptr;
  std::vector<const char*> names_;  // the inputs, then the outputs
  std::vector<OrtValue*> values_;
};

// Empty if the case passes with no CPU to fall back on.
std::string fault_on_a_fake_device(const Result<Model>& model, const Example& example) {
  if (!model) return model.error().message;
  static const Profile device = must(parse_profile("{name: npu, ops: '*'}"));
  const Observation seen = observe({.model = *model,
                                    .devices = {device},
                                    .options = {.host_cpu = false, .fallback = false},
                                    .runs = {{.inputs = named_inputs(*model, example)}}});
  if (seen.prepare_error) return seen.prepare_error->message;
  return seen.runs.at(0).error ? seen.runs[0].error->message : mismatch(seen.runs[0].outputs, example);
}

TEST_F(OnnxData, AFakeDevicePassesEveryOperatorCaseThatOnnxRuntimePasses) {
  const std::vector<fs::path> folders = operator_cases();
  int plain = 0, by_ort = 0, by_both = 0;
  for (const fs::path& folder : folders) {
    const auto model = load_model(folder / "model.onnx");
    const auto example = load_example(folder, model);
    if (!example) continue;
    ++plain;
    const auto theirs = PlainSession::run(folder / "model.onnx", example->inputs);
    if (!theirs || !mismatch(*theirs, *example).empty()) continue;
    ++by_ort;
    const std::string fault = fault_on_a_fake_device(model, *example);
    EXPECT_EQ(fault, "") << folder.filename();
    by_both += fault.empty() ? 1 : 0;
  }
  fmt::print("Of {} cases, {} are on plain tensors. ONNX Runtime passes {}, and a fake device {} of those.\n",
             folders.size(), plain, by_ort, by_both);
  EXPECT_GT(by_ort, 1200);
}

struct Network {
  std::string name;
  int npu_steps = 1;
};

void PrintTo(const Network& network, std::ostream* out) { *out << network.name; }

class LightNetwork : public OnnxData, public testing::WithParamInterface<Network> {};

TEST_P(LightNetwork, PlansAndRunsOnADeviceThatLacksSum) {
  const std::string stem = data / "light" / ("light_" + GetParam().name);
  Scenario scenario{.model = must(load_model(stem + ".onnx")),
                    .devices = {must(parse_profile("{name: npu, ops: '*', except: [Sum]}"))},
                    .options = {.fallback = false}};
  scenario.runs = {must(seeded_run(scenario.model, ""))};
  const Observation seen = observe(scenario);
  ASSERT_EQ(seen.prepare_error.value_or(Error()).message, "");
  EXPECT_EQ(steps_on(seen, "npu"), GetParam().npu_steps);
  ASSERT_EQ(seen.runs.at(0).error.value_or(Error()).message, "");
  // All their weights are equal, so any input gives the same result.
  EXPECT_EQ(difference(seen.runs[0].outputs.at(0), must(load_tensor(stem + "_output_0.pb")), {2e-3, 1e-7}), "");
}

INSTANTIATE_TEST_SUITE_P(Onnx, LightNetwork,
                         testing::Values(Network{"bvlc_alexnet"}, Network{"densenet121"}, Network{"inception_v1"},
                                         Network{"inception_v2"}, Network{"resnet50", 17}, Network{"shufflenet", 14},
                                         Network{"squeezenet"}, Network{"vgg19"}, Network{"zfnet512"}));

}  // namespace
}  // namespace fakenpu::tests
