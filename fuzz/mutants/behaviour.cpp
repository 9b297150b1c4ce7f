// Prints a digest of all that the native target does with some scenarios, so that two builds can be compared.
// Usage: mutant_behaviour SEED CASES [SCENARIO...]

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <ranges>
#include <string>

#include "fuzz/generate/generator.h"
#include "fuzz/targets/native.h"
#include "scenarios/format/file.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/write/writer.h"

namespace fakenpu {
namespace {

template <class Ids>
std::string spelled(const Ids& ids) {
  return fmt::format("{}", ids | std::views::transform([](auto id) { return id.index(); }));
}

std::string spelled(const std::optional<Error>& error) {
  return error ? fmt::format("{} {};", static_cast<int>(error->status), error->message) : "ok;";
}

std::string spelled(const Tensor& tensor) {
  const std::string_view bytes(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size());
  return fmt::format("{}{}{};", static_cast<int>(tensor.dtype()), to_string(tensor.shape()),
                     std::hash<std::string_view>()(bytes));
}

std::string spelled(const Trace& trace) {
  std::string text;
  for (const Event& event : trace) {
    text += fmt::format("{} {} {} {} {} {};", static_cast<int>(event.kind), event.device.index(), event.step.index(),
                        static_cast<int>(event.status), event.cause, event.duration);
  }
  return text;
}

std::string spelled(const Plan& plan) {
  std::string text = plan.offloads_all ? "all;" : "some;";
  for (const Step& step : plan.steps) {
    text += fmt::format("{}{}{}{}{};", step.device.index(), spelled(step.nodes), spelled(step.inputs),
                        spelled(step.constants), spelled(step.outputs));
  }
  for (const std::vector<Stage>& stages : plan.stages) {
    for (const Stage& stage : stages) text += spelled(stage.releases);
  }
  return text;
}

std::string spelled(const ValueFacts& all) {
  std::string text;
  for (const Facts& facts : all) text += to_string(facts) + (facts.constant ? " constant;" : ";");
  return text;
}

void print_behaviour(const std::string& name, const Scenario& scenario, Target& target, const Operators& operators) {
  const auto print = [&](std::string_view part, const std::string& text) {
    fmt::println("the {} of {} {:x}", part, name, std::hash<std::string>()(text));
  };
  const Observation seen = target.observe(scenario);
  if (!seen.internals) return;
  const Planning& planning = *seen.internals->planning;
  std::string statuses = spelled(seen.prepare_error);
  std::string trace = spelled(seen.internals->prepare_trace);
  std::string outputs;
  for (const RunResult& run : seen.runs) {
    statuses += spelled(run.error) + std::to_string(run.fallbacks);
    trace += spelled(run.trace);
    for (const Tensor& output : run.outputs) outputs += spelled(output);
  }
  print("facts", spelled(planning.program.facts));
  print("plan", spelled(planning.program.folded) + spelled(planning.plan));
  print("statuses", statuses);
  print("trace", trace);
  print("outputs", outputs);
  if (seen.prepare_error) return;
  const Result<Model> folded = folded_model(scenario.model, planning.program, operators);
  print("folded model", folded ? to_onnx_bytes(*folded) : folded.error().message);
}

}  // namespace
}  // namespace fakenpu

int main(int count, char** arguments) {
  using namespace fakenpu;
  if (count < 3) {
    fmt::println(stderr, "usage: mutant_behaviour SEED CASES [SCENARIO...]");
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // the reader stops at the first difference
  const std::unique_ptr<Operators> operators = make_all_operators();
  const std::unique_ptr<Target> target = make_native_target(*operators);
  for (int i = 3; i < count; ++i) {
    const Result<Scenario> scenario = load_scenario(arguments[i]);
    fmt::println("the reading of {} {}", arguments[i], scenario.has_value());
    if (scenario && !scenario->model_error) print_behaviour(arguments[i], *scenario, *target, *operators);
  }
  const std::uint64_t seed = std::strtoull(arguments[1], nullptr, 10);
  const GeneratorOptions options;
  for (std::uint64_t index = 0; index < std::strtoull(arguments[2], nullptr, 10); ++index)
    print_behaviour(fmt::format("case {}", index), generate(seed, index, options, *operators), *target, *operators);
}
