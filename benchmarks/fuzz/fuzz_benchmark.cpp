// 20-node cases per CPU-second, against ONNX Runtime alone creating and running 20-node sessions.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <map>

#include "fuzz/campaign/search.h"
#include "fuzz/generate/generator.h"
#include "fuzz/known_faults/steering.h"
#include "fuzz/targets/native.h"
#include "fuzz/targets/ort/ort_target.h"
#include "sim/base/fail.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/runtime/ort_api.h"
#include "sim/onnx/runtime/ort_library.h"
#include "sim/onnx/write/writer.h"

namespace fakenpu {
namespace {

constexpr std::uint64_t seed = 1;
constexpr CountRange nodes{20, 20};
constexpr std::string_view baseline_name = "onnxruntime_alone";

const Operators& operators() {
  static const std::unique_ptr<Operators> all = make_all_operators();
  return *all;
}

void generate_only(benchmark::State& state) {
  const GeneratorOptions options{.nodes = nodes};
  std::uint64_t index = 0;
  for (auto _ : state) benchmark::DoNotOptimize(generate(seed, index++, options, operators()));
}

// Two devices with memory of their own can crash ONNX Runtime, and no worker process shields the benchmark.
void keep_one_device_memory(Scenario& scenario) {
  bool seen = false;
  for (Profile& device : scenario.devices) {
    device.device_memory = device.device_memory && !seen;
    seen = seen || device.device_memory;
  }
}

// What a worker of `fakenpu fuzz --nodes 20..20` does for each case.
void fuzz(benchmark::State& state, Target& target) {
  const GeneratorOptions options{.nodes = nodes, .traits = target.traits()};
  const FaultList& list = fault_list_of(target);
  std::vector<std::string> common_faults;
  for (const KnownFault& fault : list.faults) {
    if (fault.is_common) common_faults.push_back(fault.id);
  }
  std::uint64_t index = 0;
  for (auto _ : state) {
    Scenario scenario =
        steer_round(common_faults, list, index, generate(seed, index, options, operators()), operators());
    keep_one_device_memory(scenario);
    benchmark::DoNotOptimize(check(scenario, target, operators(), options_of_case(index)));
    ++index;
  }
}

void fuzz_native(benchmark::State& state) { fuzz(state, *make_native_target(operators())); }

void fuzz_ort(benchmark::State& state) {
  const Result<std::unique_ptr<Target>> target = make_ort_target();
  if (!target) return state.SkipWithError(target.error().message);
  fuzz(state, **target);
}

struct Sample {
  Scenario scenario;
  std::string bytes;
};

Result<> create_and_run(const OrtApi& api, const OrtEnv* env, const Sample& sample) {
  FAKENPU_LET(options, make_plain_session_options(api));
  FAKENPU_LET(session, ort_create(api, api.ReleaseSession, api.CreateSessionFromArray, env, sample.bytes.data(),
                                  sample.bytes.size(), options.get()));
  std::vector<OrtHandle<OrtValue>> owned;
  std::vector<const OrtValue*> inputs;
  std::vector<const char*> input_names;
  for (const Input& input : sample.scenario.runs[0].inputs) {
    FAKENPU_LET(value, to_ort_value(api, input.tensor));
    inputs.push_back(owned.emplace_back(std::move(value)).get());
    input_names.push_back(input.name.c_str());
  }
  const Model& model = sample.scenario.model;
  std::vector<const char*> output_names;
  for (const ValueId output : model.main().outputs) output_names.push_back(model.values[output].name.c_str());
  std::vector<OrtValue*> outputs(output_names.size());
  FAKENPU_TRY(ort_check(api, api.Run(session.get(), nullptr, input_names.data(), inputs.data(), inputs.size(),
                                     output_names.data(), outputs.size(), outputs.data())));
  for (OrtValue* output : outputs) api.ReleaseValue(output);
  return {};
}

// The baseline gets the easiest work: small elementwise graphs that are already serialised, and one run of each.
Result<> run_baseline(benchmark::State& state) {
  FAKENPU_LET(library, load_ort_library());
  FAKENPU_LET(env, make_ort_env(*library.api));
  const GeneratorOptions options{
      .nodes = nodes, .traits = Traits{.operators = {"Abs", "Add", "Neg", "Relu", "Sub"}, .dtypes = {DType::float32}}};
  std::vector<Sample> samples;
  for (std::uint64_t index = 0; samples.size() < 256; ++index) {
    const Scenario scenario = generate(seed, index, options, operators());
    if (scenario.options.max_tensor_bytes <= 16384) samples.push_back({scenario, to_onnx_bytes(scenario.model)});
  }
  std::size_t next = 0;
  for (auto _ : state) FAKENPU_TRY(create_and_run(*library.api, env.get(), samples[next++ % samples.size()]));
  return {};
}

void onnxruntime_alone(benchmark::State& state) {
  if (const Result<> ran = run_baseline(state); !ran) state.SkipWithError(ran.error().message);
}

BENCHMARK(onnxruntime_alone);
BENCHMARK(generate_only);
BENCHMARK(fuzz_native);
BENCHMARK(fuzz_ort);

// Ends the usual table with each rate as a multiple of the baseline's.
class RatioReporter final : public benchmark::ConsoleReporter {
 public:
  RatioReporter() : ConsoleReporter(OO_None) {}

  void ReportRuns(const std::vector<BenchmarkReporter::Run>& runs) override {
    ConsoleReporter::ReportRuns(runs);
    for (const auto& run : runs) {
      if (run.skipped || run.run_type != BenchmarkReporter::Run::RT_Iteration) continue;
      totals_[run.benchmark_name()].cases += static_cast<double>(run.iterations);
      totals_[run.benchmark_name()].seconds += run.cpu_accumulated_time;
    }
  }

  void Finalize() override {
    const auto baseline = totals_.find(std::string(baseline_name));
    if (baseline == totals_.end()) return;
    for (const auto& [name, total] : totals_) {
      fmt::print("{:<20}{:>9.0f} per CPU-second {:>7.2f}x\n", name, total.rate(),
                 total.rate() / baseline->second.rate());
    }
  }

 private:
  struct Total {
    double cases = 0;
    double seconds = 0;

    double rate() const { return cases / seconds; }
  };

  std::map<std::string, Total> totals_;
};

}  // namespace
}  // namespace fakenpu

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  if (benchmark::ReportUnrecognizedArguments(count, arguments)) return 2;
  fakenpu::RatioReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::Shutdown();
}
