#include "scenarios/format/file.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <random>
#include <set>

#include "drivers_fake/profile/load.h"
#include "fuzz/generate/generator.h"
#include "scenarios/format/seeded.h"
#include "sim/base/enum_names.h"
#include "sim/base/files.h"
#include "sim/onnx/write/writer.h"

namespace fakenpu {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string clean = R"(fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[N] x) => (float[N] y) {
    y = Relu(x)
  }
devices:
  - {name: npu, ops: [Relu]}
options: {fallback: false}
expect:
  placement: {y: npu}
runs:
  - inputs:
      x: {shape: [2], values: [1, -2]}
    expect:
      outputs:
        y: {shape: [2], values: [1, 0]}
)";

template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  EXPECT_THAT(text, HasSubstr(std::string(from)));
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

Error error_of(const std::string& text) {
  return parse_scenario(text, "s.yaml").error_or(Error{Status::ok, "no error"});
}

void expect_round_trip(const Scenario& scenario) {
  const std::string text = must(to_yaml(scenario));
  const Result<Scenario> back = parse_scenario(text);
  ASSERT_TRUE(back) << back.error().message << "\n" << text;
  EXPECT_TRUE(*back == scenario) << text;
}

class Files : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(folder); }
  std::string write(const std::string& name, std::string_view contents) const {
    EXPECT_TRUE(write_file(folder + name, contents));
    return folder + name;
  }

  const std::string folder = fmt::format("{}/scénarios à part {}/", testing::TempDir(), getpid());
};

TEST(ScenarioFile, EveryCommittedFileReadsBackExactly) {
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("scenarios")) {
    if (entry.path().extension() != ".yaml") continue;
    const Scenario scenario = must(load_scenario(entry.path()));
    if (!scenario.model_error) expect_round_trip(scenario);
    ++count;
  }
  EXPECT_GE(count, 33);
}

TEST(ScenarioFile, GeneratedCasesReadBackExactly) {
  for (std::uint64_t index = 0; index < 500 && !HasFailure(); ++index) {
    GeneratorOptions options;
    if (index % 4 == 0)
      options = {.target = TargetKind::ort, .traits = Traits{.rounding = Rounding::float32, .device_memory = true}};
    Scenario scenario = generate(1, index, options, BuiltinOperators());
    // Reading numbers values and nodes afresh, so the models are compared as ONNX.
    Scenario back = must(parse_scenario(must(to_yaml(scenario))));
    EXPECT_TRUE(to_onnx_bytes(back.model) == to_onnx_bytes(scenario.model)) << must(to_yaml(scenario));
    back.model = scenario.model;
    EXPECT_TRUE(back == scenario) << must(to_yaml(scenario));
  }
}

TEST(ScenarioFile, IsWrittenWithoutDefaults) {
  const std::string text = must(to_yaml(must(parse_scenario(clean))));
  EXPECT_THAT(text, testing::StartsWith("fakenpu: 1\nmodel: |"));
  EXPECT_EQ(text.substr(text.find("devices:")), clean.substr(clean.find("devices:")));
}

TEST(ScenarioFile, EveryKeyReadsBackExactly) {
  expect_round_trip(must(parse_scenario(clean.substr(0, clean.find("devices:")) + R"(
description: "two\nlines"
target: ort
finding: {property: valid-plan, message: "a: b", grouping: ["npu: y"]}
devices:
  - {profile: nnapi, max_dim: 7}
  - {name: b, kind: cpu, nodes: [y], except: [Neg], max_rank: 0, empty_tensors: false, shape_reports: none,
     device_memory: true, dtypes: [], faults: [{at: query, kind: dead, call: 3, op: Relu}], cost: {per_byte: 1e-9}}
options: {heuristic: my own, host_cpu: false, cpu_devices: only, fallback: false, fold: false, max_tensor_bytes: 64,
          max_loop_iterations: 5, bounds: 'x[1..3]', out_of_bounds: cpu, optimize: true}
expect: {status: ok, message: ['1', no], steps: {b: 1, cpu: 0}, folded: [y], placement: {y: cpu}}
runs:
  - inputs: {x: {shape: [2], seed: 18446744073709551615}}
    output_capacity: {y: 4}
    expect: {status: output_too_small, message: [y], fallbacks: 0, outputs: {y: {shape: [2]}}}
  - inputs: {}
  - inputs: {stray: {dtype: int8, shape: [0], values: []}}
    expect: {status: invalid_input}
)")));
}

TEST(ScenarioFile, EveryBitOfEveryTypeReadsBack) {
  Scenario scenario = must(parse_scenario(clean));
  std::mt19937 random(1);
  for (std::size_t type = 1; type < enum_names(DType{}).size(); ++type) {
    const auto dtype = static_cast<DType>(type);
    if (is_host_only(dtype)) continue;
    Tensor tensor(dtype, {4, 256});
    for (std::byte& byte : tensor.writable_bytes()) byte = std::byte(random() % (dtype == DType::boolean ? 2 : 256));
    scenario.runs.push_back({.inputs = {{"x", tensor}}});
  }
  for (const DType dtype : {DType::float32, DType::float64, DType::float16, DType::bfloat16}) {
    const std::vector<double> edges = {NAN,   -NAN,   INFINITY,      -INFINITY,    -0.0,
                                       1e-45, 5e-324, 7.038531e-26F, 3.4028234e38F};
    scenario.runs.push_back({.inputs = {{"x", Tensor::of_numbers(dtype, {9}, edges)}}});
  }
  scenario.runs.push_back({.inputs = {{"x", Tensor::of_integers(DType::int64, {2}, {INT64_MIN, INT64_MAX})}}});
  expect_round_trip(scenario);
}

TEST(ScenarioFile, OddTextReadsBack) {
  std::vector<std::string> names = {"null",     "~",
                                    "true",     "1e3",
                                    "<<",       "*",
                                    "- a",      "a: b",
                                    "a #b",     "é ü",
                                    "\xff\xfe", "a\n\nb\n",
                                    " a\nb",    "a\n  b\n---\n",
                                    "a\n ",     std::string(2000, 'k')};
  std::mt19937 random(2);
  constexpr std::string_view alphabet("ab \n\n\t\r'\"\\:#,[]{}&*!|>%@`?-.\x04\x7f\xc2\x85\0", 33);
  for (int i = 0; i < 300; ++i) {
    std::string& name = names.emplace_back();
    for (auto size = 1 + random() % 6; size > 0; --size) name += alphabet[random() % alphabet.size()];
  }
  Scenario scenario = must(parse_scenario(clean));
  scenario.runs[0].expect.status = Status::invalid_input;
  for (const std::string& name : names) {
    scenario.description = scenario.devices[0].name = scenario.runs[0].inputs[0].name = name;
    scenario.expect = {.message = {name}, .placement = {{"y", name}}, .steps = {{name, 1}}};
    scenario.finding = FindingNote{name, name, {name}};
    expect_round_trip(scenario);
  }
}

TEST(ScenarioFile, UntidyFilesGiveTheSameScenario) {
  std::string utf16 = "\xff\xfe";
  for (const char c : replaced(clean, "\n", "\r\n")) utf16 += {c, '\0'};
  const std::string variants[] = {
      "\xef\xbb\xbf" + clean,
      replaced(clean, "\n", "\r\n"),
      replaced(clean, "\n", "\r"),
      replaced(clean, "\n", "  \n\n"),
      utf16,
      "%YAML 1.2\n---\n# a comment\n" + clean + "...\n",
      "---\n" + clean + "---\n",
      clean.substr(0, clean.size() - 1),
      replaced(clean, "false", "No"),
      replaced(clean, "[1, -2]", "[+1.0, '-2e0',]"),
      replaced(clean, "[Relu]", "ai.onnx.Relu"),
      replaced(replaced(clean, "x: {shape: [2]", "x: &x {shape: &s [2]"), "y: {shape: [2]", "y: {<<: *x"),
      clean + "description:\n",
      clean + "description: !!null\n",
      "# a line that was put before a byte order mark\n\xef\xbb\xbf" + clean,
      replaced(clean, "fakenpu: 1\n", "fakenpu: 1\n\t\n\t# a comment\n"),
      replaced(clean, "    y = Relu", "\t\n \t\n    y = Relu"),
      replaced(clean, "{fallback: false}", "{!!merge <<: {fallback: false}}"),
  };
  const Scenario expected = must(parse_scenario(clean));
  for (const std::string& text : variants) EXPECT_TRUE(must(parse_scenario(text)) == expected) << text;
}

TEST(ScenarioFile, ErrorsGiveFileLineAndCause) {
  const struct {
    const char* from;
    const char* to;
    const char* message;
  } cases[] = {
      {"fakenpu: 1", "fakenpu: 2\nnovel: 1", "1: format version 2 is newer"},
      {"fakenpu: 1", "", "2: the format version is missing"},
      {"ops: [Relu]", "ops: [Relu], max_dims: 3", "8: unknown key \"max_dims\" (did you mean \"max_dim\"?)"},
      {"[Relu]", "[Rellu]", "8: unknown operator \"Rellu\" (did you mean \"Relu\"?)"},
      {"[Relu]", "[ssd.PriorBoxes]", "8: unknown operator \"ssd.PriorBoxes\" (did you mean \"ssd.PriorBox\"?)"},
      {"[Relu]", "[Pad: {attributes: {mod: [edge]}}]", "8: unknown Pad attribute \"mod\" (did you mean \"mode\"?)"},
      {"[Relu]", "[Relu, Relu: {rank: 1}]", "8: operator \"Relu\" is repeated"},
      {"[Relu]", "*", "8: bad YAML: alias not found after * (write a star in quotes"},
      {", ops: [Relu]", "", "8: \"ops\" is missing"},
      {"ops: [Relu]", "profile: nnappi", "8: unknown profile \"nnappi\" (did you mean \"nnapi\"?)"},
      {"ops: [Relu]", "profile: /dev/null", "8: cannot read \"/dev/null\": not a regular file"},
      {"[Relu]", "[Relu], faults: [{at: compile, kind: corrupt}]", "8: a fault of kind corrupt can only be at execute"},
      {"[Relu]", "[Relu], faults: [{at: execute, kind: error, call: 0}]", "8: \"call\" takes a whole number from 1"},
      {"[Relu]", "[Relu], cost: {launch: -1}", "8: \"launch\" takes a number of at least 0"},
      {"name: npu", "name: cpu", "8: the name \"cpu\" is reserved"},
      {"options:", "  - {name: npu, ops: []}\noptions:", "9: duplicate device name \"npu\", repeated from line 8"},
      {"{name: npu, ops: [Relu]}", "&d {name: npu, ops: [Relu]}\n  - *d", "9: duplicate device name"},
      {"{name: npu, ops: [Relu]}", "&d {name: npu, ops: [Relu]}\n  - {<<: *d}", "9: duplicate device name"},
      {"[Relu]", "[{Relu: , rank: 4}]", "8: \"rank\" is a constraint: indent it further"},
      {"values: [1, 0]", "values: ", "17: wrong number of values: shape [2] needs 2, not 0"},
      {"runs:", "options: {}\nruns:", "12: duplicate key \"options\", repeated from line 9"},
      {"fallback: false", "fallback:false", "9: unknown key \"fallback:false\": YAML needs a space"},
      {"false", "maybe", "9: \"fallback\" takes true or false, not \"maybe\""},
      {"false", "!!python/object/apply:os.system [ls]", "9: the YAML tag"},
      {"false", "&a [*a]", "9: an alias cannot stand inside its own anchor"},
      {"fallback: false", "bounds: 'x[5..1]'", "9: "},
      {"{y: npu}", "{z: npu}", "11: unknown node \"z\""},
      {"{y: npu}", "{y: gpu}", "11: unknown device \"gpu\""},
      {"      x:", "      xx:", "14: unknown input \"xx\" (did you mean \"x\"?)"},
      {"        y:", "        yy:", "17: unknown output \"yy\""},
      {"[1, -2]", "[1, -2, 3]", "14: wrong number of values: shape [2] needs 2, not 3"},
      {"[1, -2]", "[1, 1e39]", "14: \"values\" takes a number that fits float32"},
      {"[1, -2]", "[1, 128], dtype: int8", "14: \"values\" takes a whole number from -128 to 127"},
      {"[1, -2]", "[1, 2.5], dtype: int64", "14: \"values\" takes a whole number"},
      {"[1, -2]", "[1, 2], seed: 1", "14: an input takes `values` or `seed`, not both"},
      {"Relu(x)", "Relu(x", "6: "},
      {"runs:", "---\nruns:", "13: a second YAML document"},
      {"expect:\n  p", "expect:\n\tp", "11: "},
      {"fakenpu: 1", "```yaml\nfakenpu: 1", "1: bad YAML: unknown token (remove the Markdown fence)"},
      {"fakenpu: 1", "fakenpu:\u00a01", "2: bad YAML: illegal map value (line 1 has a no-break space)"},
      {"[Relu]", "[\u00a0Relu]", "8: unknown operator \"\u00a0Relu\" (with a no-break space)"},
      {"runs:", "description: 'open\nruns:", "12: bad YAML: a quote is never closed"},
      {"fakenpu: 1", "> fakenpu: 1", "1: bad YAML: unexpected character in block scalar (remove the >"},
      {"model: |", "model:", "3: bad YAML: illegal map value (write `model: |`"},
      {"runs:", "description: a: b\nruns:", "12: bad YAML: illegal map value (check the indentation; text that"},
      {"ops: [Relu]", "ops:[Relu]", "8: bad YAML: end of map flow not found (YAML needs a space after the colon)"},
      {"false}", "false", "10: bad YAML: end of map flow not found (the bracket of line 9 is not closed"},
      {"fallback: false", "bounds: x[1..3]", "9: bad YAML: end of map flow not found (write bounds in quotes"},
      {"[Relu]", "[Relu Add]", "8: unknown operator \"Relu Add\": put a list in square brackets, with commas"},
      {"[Relu]", "all", "8: unknown operator \"all\": every operator is written '*'"},
      {"  - {name", "  {name", "8: \"devices\" takes a list, with each entry after"},
      {"false", "\x1b[0m", "9: the control character \"\\x1b\""},
  };
  for (const auto& [from, to, message] : cases) {
    EXPECT_THAT(error_of(replaced(clean, from, to)).message, testing::StartsWith(std::string("s.yaml:") + message))
        << to;
  }
  EXPECT_THAT(error_of("# nothing\n").message, HasSubstr("empty"));
  EXPECT_THAT(error_of(",").message, HasSubstr("bad YAML"));
  EXPECT_THAT(error_of(std::string("\xff\xfe\0\0a\0\0\0", 8)).message, HasSubstr("save the file as UTF-8"));
}

TEST(ScenarioFile, LimitsAreRefusedByName) {
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  const auto with_input = [](const std::string& input) { return replaced(clean, "[2], values: [1, -2]", input); };
  const std::pair<std::string, const char*> cases[] = {
      {bomb, "alias limit"},
      {repeated("[", 10'000), "nesting limit"},
      {repeated("- ", 10'000), "nesting limit"},
      {std::string(2'000'000, ','), "YAML items"},
      {std::string(2'000'000, '\n'), "1500000 lines"},
      {repeated("- &a 1\n", 100'001), "100000 anchors"},
      {std::string(17 << 20, ' '), "file size limit"},
      {with_input("[100000, 100000], seed: 1"), "tensor size limit"},
      {with_input("[4294967296, 4294967296], values: []"), "tensor size limit"},
      {with_input("[" + repeated("1, ", 33) + "], seed: 1"), "rank limit"},
      {replaced(clean.substr(0, clean.find("runs:")), "[N]", "[100000, 100000]"), "tensor size limit"},
      {replaced(clean, "devices:\n", "devices:\n" + repeated("  - nnapi\n", 256)), "256 devices"},
  };
  for (const auto& [text, limit] : cases) {
    const Error error = error_of(text);
    EXPECT_EQ(error.status, Status::limit_exceeded) << error.message;
    EXPECT_THAT(error.message, HasSubstr(limit));
  }
}

TEST(ScenarioFile, AnExpectedFailureIsNoErrorOfTheFile) {
  const std::string broken = replaced(clean, "Relu(x)", "Relu(nowhere)");
  EXPECT_EQ(error_of(broken).status, Status::invalid_model);
  const std::string meant = replaced(broken, "placement: {y: npu}", "status: invalid_model");
  EXPECT_TRUE(must(parse_scenario(meant.substr(0, meant.find("    expect:")))).model_error);
  EXPECT_THAT(error_of(meant).message, HasSubstr("can never be checked"));
  EXPECT_TRUE(parse_scenario(replaced(clean, "x: {shape: [2]", "x: {shape: [1, 2]")));
  const std::string huge = replaced(clean, "[2], values: [1, -2]", "[9999999999], seed: 1");
  EXPECT_TRUE(parse_scenario(huge + "      status: limit_exceeded\n"));
  EXPECT_FALSE(parse_scenario(huge + "      status: limit_exceeded\n      message: [unsaid]\n"));
}

TEST(ScenarioFile, MissingRunsAreSeededInsideTheBounds) {
  const std::string bounded = replaced(clean.substr(0, clean.find("runs:")), "fallback: false", "bounds: 'x[5..9]'");
  for (const char* runs : {"", "runs: [{expect: {fallbacks: 0}}]"}) {
    const Scenario scenario = must(parse_scenario(bounded + runs));
    ASSERT_EQ(scenario.runs.size(), 1U);
    EXPECT_EQ(scenario.runs[0].inputs.at(0).tensor, seeded_tensor(DType::float32, {5}, 1));
  }
}

TEST_F(Files, MentionedFilesAreRelativeToTheFileThatMentionsThem) {
  const Scenario plain = must(parse_scenario(clean));
  write("data/modèle.onnx", to_onnx_bytes(plain.model));
  write("data/x.pb", to_onnx_bytes(plain.runs[0].inputs[0].tensor, "x"));
  write("data/base.yml", "{ops: [Relu], max_dim: 3, cost: {launch: 2}}");
  write("data/my npu.yaml", "{profile: base.yml, max_dim: null, cost: {compute: 3}}");
  const Scenario scenario = must(load_scenario(write("a b.yml", R"(
fakenpu: 1
model: {file: data/modèle.onnx}
devices: [{profile: data/my npu.yaml, kind: gpu}]
runs: [{inputs: {x: {file: data/x.pb}}}]
)")));
  EXPECT_TRUE(scenario.model == plain.model);
  EXPECT_TRUE(scenario.runs[0].inputs == plain.runs[0].inputs);
  EXPECT_EQ(to_yaml(scenario.devices[0]), "name: base\nkind: gpu\nops: [Relu]\ncost: {compute: 3, launch: 2}\n");
  EXPECT_THAT(load_profile(write("self.yaml", "profile: self.yaml")).error().message, HasSubstr("cycle"));
}

TEST_F(Files, LargePartsAreSavedBesideTheScenario) {
  Scenario scenario = must(parse_scenario(replaced(
      clean, "y) {\n    y = Relu(x)", "y) <float[30000] w = {" + repeated("1,", 29'999) + "1}> { y = Add(x, w)")));
  scenario.runs[0].inputs[0].tensor = seeded_tensor(DType::float32, {30'000}, 3);
  const std::string path = folder + "new/found.yaml";
  ASSERT_TRUE(save_scenario(scenario, path));
  EXPECT_LT(std::filesystem::file_size(path), 500U);
  EXPECT_TRUE(must(load_scenario(path)) == scenario);
}

std::vector<double> numbers(const Tensor& tensor) {
  std::vector<double> all;
  for (std::size_t i = 0; i < tensor.size(); ++i) all.push_back(tensor.number(i));
  return all;
}

// Saved scenarios hold only the seed, so these values may never change.
TEST(Seeded, ValuesArePinned) {
  EXPECT_THAT(numbers(seeded_tensor(DType::float32, {2, 3}, 7)), ElementsAre(-1.25, -0.25, -2.25, 4, 2, -4));
  EXPECT_THAT(numbers(seeded_tensor(DType::int64, {6}, 7)), ElementsAre(0, 6, 1, 4, 7, 5));
  EXPECT_THAT(numbers(seeded_tensor(DType::boolean, {6}, 7)), ElementsAre(0, 0, 1, 0, 1, 1));
  EXPECT_EQ(seeded_tensor(DType::float32, {100'000}, 1).number(99'999), 1.70880126953125);
}

TEST(Seeded, ValuesAreDistinctAsFarAsTheTypeAllows) {
  const std::pair<DType, std::size_t> cases[] = {{DType::float32, 5000}, {DType::float64, 5000}, {DType::float16, 4096},
                                                 {DType::bfloat16, 512}, {DType::int32, 5000},   {DType::uint8, 256},
                                                 {DType::int8, 128},     {DType::int4, 8},       {DType::boolean, 2}};
  for (const auto& [dtype, distinct] : cases) {
    const std::vector<double> all = numbers(seeded_tensor(dtype, {5000}, 5));
    EXPECT_EQ(std::set(all.begin(), all.end()).size(), distinct) << name_of(dtype);
    EXPECT_NE(all, numbers(seeded_tensor(dtype, {5000}, 6))) << name_of(dtype);
  }
}

}  // namespace
}  // namespace fakenpu
