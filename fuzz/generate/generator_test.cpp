#include "fuzz/generate/generator.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "drivers_fake/profile/load.h"
#include "fuzz/generate/choices.h"
#include "fuzz/generate/recipes.h"
#include "fuzz/properties/check.h"
#include "fuzz/reference/reference.h"
#include "fuzz/targets/native.h"
#include "fuzz/targets/registry/registry.h"
#include "scenarios/format/file.h"
#include "sim/graph/walk.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/read/reader.h"
#include "sim/onnx/write/writer.h"

namespace fakenpu {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const Operators& operators() {
  static const std::unique_ptr<Operators> all = make_all_operators();
  return *all;
}

Scenario nth(std::uint64_t index, const GeneratorOptions& options = {}) {
  return generate(1, index, options, operators());
}

std::string shown(const Scenario& scenario) { return to_yaml(scenario).value_or("(has no text form)"); }

// Whether the tensor has the type and the sizes that the generator's own books gave it.
bool is_as_declared(const Tensor& tensor, const Value& declared) {
  const auto agrees = [](std::int64_t size, const DeclaredDim& dim) { return dim.size.value_or(size) == size; };
  return tensor.dtype() == declared.dtype && std::ranges::equal(tensor.shape(), *declared.dims, agrees);
}

// Why some run of the case is not valid, with finite values in the declared shapes. Empty if all are.
std::string flaw_of(const Scenario& scenario) {
  const bool may_be_endless = scenario.options.max_loop_iterations != limits::loop_iterations;
  const Options options{.max_tensor_bytes = 8 << 20, .max_loop_iterations = scenario.options.max_loop_iterations};
  for (const Run& run : scenario.runs) {
    const Reference reference = run_reference(scenario.model, run.inputs, options, operators());
    for (const Reference::Failure& failure : reference.failures) {
      if (may_be_endless && failure.error.status == Status::timeout) continue;
      return fmt::format("{}: {}", scenario.model.nodes[failure.node].op, failure.error.message);
    }
    for (const Node& node : scenario.model.nodes) {
      for (const ValueId output : node.outputs) {
        const Tensor& tensor = output ? reference.values[output] : Tensor();
        if (tensor && scenario.model.values[output].dims && !is_as_declared(tensor, scenario.model.values[output]))
          return fmt::format("{} gives an undeclared shape {}", node.op, to_string(tensor.shape()));
        for (std::size_t i = 0; !is_host_only(tensor.dtype()) && i < tensor.size(); ++i) {
          if (!(std::abs(tensor.number(i)) <= 1 << 24)) return fmt::format("{} gives {}", node.op, tensor.number(i));
        }
      }
    }
  }
  return {};
}

// FNV-1a over what a case consists of, apart from any file format.
class Digest {
 public:
  std::uint64_t value() const { return value_; }

  void add(const Scenario& scenario) {
    for (const Node& node : scenario.model.nodes) {
      add(fmt::format("{} {}", node.op, node.attributes.size()));
      for (const ValueId input : node.inputs) add(input ? scenario.model.values[input].name : "");
    }
    for (const Value& value : scenario.model.values) add(value.initializer);
    for (const ValueId output : scenario.model.main().outputs) add(scenario.model.values[output].name);
    for (const Run& run : scenario.runs) {
      for (const Input& input : run.inputs) add(input.tensor);
      for (const auto& [name, bytes] : run.output_capacity) add(fmt::format("{} {}", name, bytes));
    }
    for (const Profile& device : scenario.devices) {
      add(fmt::format("{} {} {} {}", device.name, device.ops.size(), device.cost.launch, device.max_dim.value_or(0)));
      for (const Fault& fault : device.faults) add(fmt::format("{} {}", fault.op, fault.call.value_or(0)));
    }
    add(scenario.options.bounds + scenario.heuristic);
  }

 private:
  void add(const Tensor& tensor) {
    add(to_string(tensor.shape()));
    for (std::size_t i = 0; i < tensor.size(); ++i) add(fmt::format("{}", tensor.number(i)));
  }
  void add(std::string_view text) {
    for (const char letter : text) value_ = (value_ ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  }

  std::uint64_t value_ = 0xcbf29ce484222325;
};

GeneratorOptions for_target(TargetKind kind) { return {.target = kind, .traits = target_entry(kind).traits()}; }

// A deliberate change to what is generated changes this number. A change of compiler or platform must not.
TEST(Generator, GivesTheSameCasesEverywhere) {
  Digest digest;
  for (std::uint64_t index = 0; index < 400; ++index) {
    digest.add(nth(index));
    digest.add(nth(index, for_target(TargetKind::ort)));
  }
  EXPECT_EQ(digest.value(), 14578035396584685091U);
}

TEST(Generator, DependsOnSeedAndIndexAlone) {
  const Scenario first = generate(7, 3, {}, operators());
  EXPECT_FALSE(first == generate(7, 4, {}, operators()));
  EXPECT_FALSE(first == generate(8, 3, {}, operators()));
  EXPECT_TRUE(first == generate(7, 3, {}, operators()));
}

TEST(Generator, HonoursCounts) {
  for (const auto& [nodes, cases] : {std::pair{1, 300}, {2, 300}, {3, 300}, {7, 1000}, {20, 1000}, {3000, 10}}) {
    for (int index = 0; index < cases; ++index) {
      const Scenario scenario = nth(index, {.nodes = CountRange{nodes, nodes}, .devices = {2, 2}});
      ASSERT_EQ(nested_nodes(scenario.model).size(), static_cast<std::size_t>(nodes)) << shown(scenario);
      ASSERT_EQ(scenario.devices.size(), 2U);
    }
  }
}

TEST(Generator, MakesEveryRunValidAndFinite) {
  for (std::uint64_t index = 0; index < 5000; ++index) {
    const Scenario scenario = nth(index, {.nodes = CountRange{1, index % 100 == 0 ? 500 : 30}});
    ASSERT_EQ(flaw_of(scenario), "") << shown(scenario);
  }
}

TEST(Generator, MakesValidCasesForOnnxRuntime) {
  for (std::uint64_t index = 0; index < 1500; ++index) {
    const Scenario scenario = nth(index, for_target(TargetKind::ort));
    ASSERT_EQ(flaw_of(scenario), "") << shown(scenario);
    ASSERT_EQ(scenario.model.opset("ssd"), 0);
    for (const auto& run : scenario.runs) ASSERT_THAT(run.output_capacity, IsEmpty());
  }
}

TEST(Generator, QuantisesNothingInAnOpsetThatCannot) {
  const auto place_of = [](std::string_view op) {
    const auto& recipes = generation::all_recipes();
    return static_cast<std::uint16_t>(std::ranges::find(recipes, op, &generation::Recipe::op) - recipes.begin());
  };
  const generation::Steering steering{
      {{{.recipe = place_of("Upsample")}}, {{.recipe = place_of("Add"), .quantised = true}}}};
  const GeneratorOptions options{.steering = std::make_shared<const generation::Steering>(steering)};
  for (std::uint64_t index = 0; index < 100; ++index) {
    const Model model = nth(index, options).model;
    ASSERT_TRUE(model.opset("") > 9 || !std::ranges::contains(model.nodes, "QuantizeLinear", &Node::op)) << index;
  }
}

TEST(Generator, DrawsOnlyWhatTheTraitsHave) {
  for (const Traits& traits : {Traits(), Traits{.operators = {"Add", "Conv", "Relu"}}, Traits{.control_flow = false}}) {
    for (std::uint64_t index = 0; index < 300; ++index) {
      const Scenario scenario = nth(index, {.traits = traits});
      ASSERT_EQ(lack_of(traits, scenario), std::nullopt) << shown(scenario);
      ASSERT_TRUE(scenario.options.host_cpu && scenario.options.bounds.empty() && scenario.model.opset("ssd") == 0);
      for (const Profile& device : scenario.devices) ASSERT_TRUE(device.faults.empty() && !device.max_dim);
      for (const auto& run : scenario.runs) ASSERT_THAT(run.output_capacity, IsEmpty());
    }
  }
}

TEST(Generator, MakesAValidCaseOfAnyBytes) {
  generation::Choices choices(1);
  for (int round = 0; round < 1500; ++round) {
    // Long runs of one byte are what a fuzzer tries first.
    std::vector<std::uint8_t> bytes(choices.below(2000), static_cast<std::uint8_t>(round));
    for (std::uint8_t& byte : bytes) byte = round >= 256 && choices.one_in(2) ? choices.below(256) : byte;
    const Scenario scenario = fakenpu::generate(bytes, {}, operators());
    ASSERT_EQ(flaw_of(scenario), "") << shown(scenario);
  }
}

TEST(Generator, MakesCasesThatFilesHoldExactly) {
  for (std::uint64_t index = 0; index < 500; ++index) {
    const Scenario scenario = nth(index, for_target(index % 4 == 0 ? TargetKind::ort : TargetKind::native));
    const std::string text = shown(scenario);
    const Result<Scenario> loaded = parse_scenario(text);
    ASSERT_TRUE(loaded) << loaded.error().message << "\n" << text;
    ASSERT_TRUE(loaded->runs == scenario.runs && loaded->devices == scenario.devices &&
                loaded->options == scenario.options)
        << text;
    ASSERT_TRUE(to_onnx_bytes(loaded->model) == to_onnx_bytes(scenario.model)) << text;
    ASSERT_TRUE(parse_model_bytes(to_onnx_bytes(scenario.model))) << text;
  }
}

TEST(Generator, PassesEveryPropertyAndHitsEveryMark) {
  const std::unique_ptr<Target> target = make_native_target(operators());
  Coverage coverage;
  for (std::uint64_t index = 0; index < 12'000; ++index) {
    const Scenario scenario = nth(index);
    const Verdict verdict =
        check(scenario, *target, operators(), {.deterministic = index % 16 == 0, .generated_model = true});
    ASSERT_TRUE(verdict.findings.empty()) << verdict.findings[0].message << "\n" << shown(scenario);
    ASSERT_TRUE(verdict.passed()) << shown(scenario);
    coverage |= verdict.coverage;
  }
  for (std::size_t mark = 0; mark < mark_names().size(); ++mark) EXPECT_TRUE(coverage[mark]) << mark_names()[mark];
}

TEST(Generator, DrawsAnOperatorThatIsAskedForAndNoOther) {
  for (const std::string_view op : generated_operators()) {
    std::set<std::string> seen;
    for (std::uint64_t index = 0; index < 8; ++index) {
      const Scenario scenario = nth(index, {.nodes = CountRange{4, 4}, .ops = {std::string(op)}});
      ASSERT_EQ(flaw_of(scenario), "") << shown(scenario);
      for (const Node& node : scenario.model.nodes) seen.insert(qualified_op(node));
    }
    if (op == "If" || op == "Loop" || op == "Scan") seen.erase("Identity");  // bodies cannot be empty
    EXPECT_THAT(seen, ElementsAre(op));
  }
}

TEST(Generator, HasEveryOperatorOfTheBundledProfiles) {
  const std::vector<std::string_view> generated = generated_operators();
  for (const char* name : {"nnapi", "coreml", "coreml-mlprogram", "qnn-htp", "rknpu"}) {
    const Profile profile = *load_profile(name);
    for (const OpRule& rule : profile.ops) EXPECT_THAT(generated, testing::Contains(rule.op)) << name;
  }
}

TEST(Generator, DrawsEveryOperatorTypeAndSizeByDefault) {
  std::set<std::string> ops;
  std::set<DType> dtypes;
  std::set<int> opsets;
  std::size_t most_nodes = 0;
  std::size_t most_bytes = 0;
  for (std::uint64_t index = 0; index < 6000; ++index) {
    const Scenario scenario = nth(index, for_target(TargetKind::ort));
    for (const Node& node : scenario.model.nodes) ops.insert(qualified_op(node));
    for (const Value& value : scenario.model.values) dtypes.insert({value.dtype, value.initializer.dtype()});
    for (const Input& input : scenario.runs[0].inputs) most_bytes = std::max(most_bytes, input.tensor.bytes().size());
    opsets.insert(scenario.model.opset(""));
    most_nodes = std::max(most_nodes, scenario.model.nodes.size());
  }
  for (const std::string_view op : generated_operators())
    EXPECT_TRUE(ops.contains(std::string(op)) || op.starts_with("ssd.")) << op;
  using enum DType;
  EXPECT_THAT(dtypes, testing::IsSupersetOf({float16, bfloat16, float64, int16, uint16, int4, uint4}));
  EXPECT_THAT(opsets, testing::IsSupersetOf({11, 12, 13, 17, 19, 21, 23, 24}));
  EXPECT_GE(most_nodes, 200U);
  EXPECT_GE(most_bytes, 1U << 20);
}

TEST(Generator, KeepsWhatTheUserFixed) {
  const GeneratorOptions options{.heuristic = "mine",
                                 .fixed_devices = {*load_profile("nnapi")},
                                 .host_cpu = false,
                                 .cpu_devices = CpuDevices::disabled};
  for (std::uint64_t index = 0; index < 100; ++index) {
    const Scenario scenario = nth(index, options);
    EXPECT_EQ(scenario.heuristic, "mine");
    EXPECT_TRUE(scenario.devices == options.fixed_devices);
    EXPECT_FALSE(scenario.options.host_cpu);
    EXPECT_EQ(scenario.options.cpu_devices, CpuDevices::disabled);
  }
}

TEST(Generator, VariesShapesAroundAModelAndKeepsItValid) {
  const Result<Scenario> given = parse_scenario(R"(
fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N,W] x, float[N,1] bias, int64[2] picks) => (float[2,?,2] y) <int64[3] pairs = {0, -1, 2}> {
    t = Add(x, bias)
    r = Reshape(t, pairs)
    y = Gather(r, picks)
  }
devices: []
options: {bounds: "x[2..3,2..6]"}
runs:
  - inputs: {x: {shape: [2, 2], seed: 1}, bias: {shape: [2, 1], seed: 2}, picks: {shape: [2], values: [0, -1]}}
)");
  ASSERT_TRUE(given) << given.error().message;
  std::set<std::int64_t> batches;
  std::set<std::int64_t> widths;
  for (std::uint64_t index = 0; index < 200; ++index) {
    const Scenario scenario = nth(index, {.around = *given});
    ASSERT_TRUE(scenario.model == given->model);
    ASSERT_EQ(scenario.options.bounds, given->options.bounds);
    ASSERT_EQ(flaw_of(scenario), "") << shown(scenario);
    for (const auto& run : scenario.runs) {
      ASSERT_EQ(run.inputs[1].tensor.shape()[0], run.inputs[0].tensor.shape()[0]);
      ASSERT_TRUE(run.inputs[2] == given->runs[0].inputs[2]);
      batches.insert(run.inputs[0].tensor.shape()[0]);
      widths.insert(run.inputs[0].tensor.shape()[1]);
    }
  }
  EXPECT_THAT(batches, ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(widths, ElementsAre(2, 4, 6));
}

}  // namespace
}  // namespace fakenpu
