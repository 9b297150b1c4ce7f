// Cases of `fuzz --model` per CPU-second, against the inferences that ONNX Runtime does on the same model.
//
// Usage: model_benchmark MODEL.onnx [CASES]

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "fuzz/campaign/input_search.h"
#include "fuzz/campaign/model_trial.h"
#include "fuzz/campaign/search.h"
#include "fuzz/targets/native.h"
#include "sim/base/fail.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/read/reader.h"
#include "sim/onnx/runtime/ort_api.h"
#include "sim/onnx/runtime/ort_library.h"
#include "sim/onnx/write/writer.h"
#include "sim/ops/result_cache.h"

namespace fakenpu {
namespace {

constexpr std::uint64_t seed = 1;

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// One session with ONNX Runtime's default options but for a single thread, so fully optimised and with its arena.
Result<double> inferences_per_second(const Model& model, const std::vector<Input>& example) {
  FAKENPU_LET(library, load_ort_library());
  const OrtApi& api = *library.api;
  FAKENPU_LET(env, make_ort_env(api));
  FAKENPU_LET(options, ort_create(api, api.ReleaseSessionOptions, api.CreateSessionOptions));
  FAKENPU_TRY(ort_check(api, api.SetIntraOpNumThreads(options.get(), 1)));
  const std::string bytes = to_onnx_bytes(model);
  FAKENPU_LET(session, ort_create(api, api.ReleaseSession, api.CreateSessionFromArray, env.get(), bytes.data(),
                                  bytes.size(), options.get()));
  std::vector<OrtHandle<OrtValue>> owned;
  std::vector<const OrtValue*> inputs;
  std::vector<const char*> input_names;
  for (const Input& input : example) {
    FAKENPU_LET(value, to_ort_value(api, input.tensor));
    inputs.push_back(owned.emplace_back(std::move(value)).get());
    input_names.push_back(input.name.c_str());
  }
  std::vector<const char*> output_names;
  for (const ValueId output : model.main().outputs) output_names.push_back(model.values[output].name.c_str());
  const auto infer = [&] {
    std::vector<OrtValue*> outputs(output_names.size());
    const Result<> ran = ort_check(api, api.Run(session.get(), nullptr, input_names.data(), inputs.data(),
                                                inputs.size(), output_names.data(), outputs.size(), outputs.data()));
    for (OrtValue* output : outputs) api.ReleaseValue(output);
    return ran;
  };
  FAKENPU_TRY(infer());  // the first one plans the memory
  const double start = cpu_seconds();
  int count = 0;
  for (; cpu_seconds() < start + 1; ++count) FAKENPU_TRY(infer());
  return count / (cpu_seconds() - start);
}

// What a worker does for each case, from an empty cache on.
Result<double> cases_per_second(Scenario given, const Operators& kernels, std::uint64_t cases) {
  const std::size_t cache_bytes = result_cache_bytes({});
  FAKENPU_LET(trial, try_model(given, kernels, {.jobs = 1}, cache_bytes));
  const std::unique_ptr<Operators> operators = make_result_cache(kernels, given.model, cache_bytes);
  const std::unique_ptr<Target> target = make_native_target(*operators);
  const GeneratorOptions options{.around = given, .input_rules = trial.rules, .traits = target->traits()};
  std::uint64_t compared = 0;
  std::uint64_t invalid = 0;
  const double start = cpu_seconds();
  for (std::uint64_t index = 0; index < cases; ++index) {
    const Verdict verdict =
        check(generate(seed, index, options, *operators), *target, *operators, options_of_case(index));
    if (!verdict.findings.empty())
      return fail(Status::invalid_input, "case {}: {}", index, verdict.findings[0].message);
    compared += verdict.checked.compared ? 1 : 0;
    invalid += std::ranges::contains(verdict.statuses, Status::invalid_input) ? 1 : 0;
  }
  const double seconds = cpu_seconds() - start;
  fmt::print("{} cases: {} compared values, {} had a run with invalid input\n", cases, compared, invalid);
  return static_cast<double>(cases) / seconds;
}

Result<> compare_rates(const std::string& path, std::uint64_t cases) {
  FAKENPU_LET(model, load_model(path));
  const Scenario given{.model = std::move(model)};
  const std::unique_ptr<Operators> kernels = make_all_operators();
  FAKENPU_LET(fuzzing, cases_per_second(given, *kernels, cases));
  FAKENPU_LET(inferring, inferences_per_second(given.model, search_inputs(given, *kernels).examples[0]));
  fmt::print("{:.1f} cases and {:.1f} inferences per CPU-second: {:.3f}x\n", fuzzing, inferring, fuzzing / inferring);
  return {};
}

}  // namespace
}  // namespace fakenpu

int main(int count, char** arguments) {
  const std::uint64_t cases = count == 3 ? std::strtoull(arguments[2], nullptr, 10) : 2000;
  if (count < 2 || count > 3 || cases == 0) {
    fmt::print(stderr, "Usage: model_benchmark MODEL.onnx [CASES]\n");
    return 2;
  }
  const fakenpu::Result<> done = fakenpu::compare_rates(arguments[1], cases);
  if (!done) fmt::print(stderr, "error: {}\n", done.error().message);
  return done ? 0 : 2;
}
