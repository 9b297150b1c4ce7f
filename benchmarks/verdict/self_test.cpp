// Tests the verdict itself: makes one device of each generated case corrupt, and counts how often `check` says so.

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "benchmarks/verdict/half_target.h"
#include "fuzz/generate/generator.h"
#include "fuzz/known_faults/blame.h"
#include "fuzz/properties/check.h"
#include "fuzz/properties/compare.h"
#include "fuzz/targets/registry/registry.h"
#include "scenarios/format/file.h"
#include "scenarios/format/seeded.h"
#include "sim/base/fail.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/read/reader.h"
#include "sim/ops/traits.h"

namespace fakenpu {
namespace {

constexpr std::string_view usage = R"(usage: verdict_self_test native|ort|ort-optimize|half CASES [all-ops|MODEL]
`half` simulates a user's provider that computes in half precision. `all-ops` draws every operator equally often.
Set VERDICT_FOLDER to save there the cases that are judged wrongly.
)";
constexpr std::uint64_t seed = 1;

struct Tally {
  std::uint64_t reached = 0;          // the wrong value changed an output
  std::uint64_t reported = 0;         // of those
  std::uint64_t by_same_kernels = 0;  // of the reported ones
  std::uint64_t by_experiment = 0;
  std::uint64_t only_known = 0;
  std::uint64_t false_alarms = 0;  // without the fault
  std::uint64_t compared = 0;      // likewise
};

bool outputs_differ(const Observation& a, const Observation& b) {
  for (std::size_t run = 0; run < std::min(a.runs.size(), b.runs.size()); ++run) {
    if (!a.runs[run].error && !b.runs[run].error && a.runs[run].outputs != b.runs[run].outputs) return true;
  }
  return false;
}

void keep(const Scenario& scenario, std::string_view kind, std::uint64_t index) {
  const char* folder = std::getenv("VERDICT_FOLDER");
  if (folder == nullptr) return;
  if (const Result<> saved = save_scenario(scenario, fmt::format("{}/{}-{}.yaml", folder, kind, index)); !saved)
    fmt::print(stderr, "{}\n", saved.error().message);
}

void try_case(Scenario scenario, std::uint64_t index, Target& target, const Operators& operators, Tally& tally) {
  // No worker process shields this program from the known crashes of ONNX Runtime. Two device memories are one.
  bool has_memory = false;
  for (Profile& device : scenario.devices) {
    if (device.device_memory) device.device_memory = !std::exchange(has_memory, true);
  }
  if (has_suspect({.property = "no-crash", .message = "Segmentation fault"}, scenario, fault_list_of(target))) return;
  const bool has_fakes = target.traits().fake_devices == Support::yes;
  if (scenario.devices.empty()) scenario.devices.emplace_back();
  // A wrong counter can make a Loop endless. ONNX Runtime has no limit, so there the device gives up.
  constexpr std::int64_t calls_max = 5000;
  scenario.options.max_loop_iterations = std::min(scenario.options.max_loop_iterations, calls_max);
  for (Profile& device : scenario.devices) device.faults.push_back({.at = Phase::execute, .call = calls_max});
  const auto is_new = [](const Finding& finding) { return finding.known_fault.empty(); };

  const Verdict healthy = check(scenario, target, operators, {.deterministic = false});
  tally.compared += healthy.checked.compared ? 1 : 0;
  for (const Finding& finding : healthy.findings) {
    if (finding.property != "same-results" || !is_new(finding)) continue;
    ++tally.false_alarms;
    fmt::print("case {}: false alarm: {}\n", index, finding.message);
    keep(scenario, "alarm", index);
  }

  Scenario corrupt = scenario;
  Fault fault{.at = Phase::execute, .kind = FaultKind::corrupt};
  if (!has_fakes) fault.call = static_cast<std::int64_t>(7919 * index + 1);
  corrupt.devices[has_fakes ? index % corrupt.devices.size() : 0].faults.push_back(fault);
  // Random values differ without a fault too.
  const auto draws = [](const Node& node) { return is_random(node) && !node.is("Dropout"); };
  if ((!healthy.checked.offloaded && has_fakes) || std::ranges::any_of(scenario.model.nodes, draws)) return;
  if (!outputs_differ(observe(target, scenario), observe(target, corrupt))) return;

  ++tally.reached;
  const std::vector<Finding> findings = check(corrupt, target, operators, {.deterministic = false}).findings;
  const auto found = std::ranges::find_if(findings, is_new);
  if (found == findings.end()) {
    tally.only_known += findings.empty() ? 0 : 1;
    return keep(corrupt, findings.empty() ? "missed" : "known", index);
  }
  ++tally.reported;
  tally.by_same_kernels += found->shown_by == Finding::ShownBy::same_kernels ? 1 : 0;
  tally.by_experiment += found->shown_by == Finding::ShownBy::no_corruption ? 1 : 0;
}

// Whether the verdict passed its test.
Result<bool> self_test(std::string_view name, std::uint64_t cases, const std::string& subject) {
  const std::unique_ptr<Operators> operators = make_all_operators();
  GeneratorOptions options{.target = name == "native" ? TargetKind::native : TargetKind::ort,
                           .optimize = name == "ort-optimize"};
  FAKENPU_LET(target, name == "half" ? make_half_target(target_entry(options.target).traits(), *operators)
                                     : make_target(options.target, {}, *operators));
  options.traits = target->traits();
  if (subject == "all-ops") {
    for (const std::string_view op : generated_operators()) {
      // The optimiser of ONNX Runtime crashes on some quantised graphs, so the generator leaves them out too.
      const bool is_left_out =
          (name != "native" && op.starts_with("ssd.")) || (options.optimize && op.ends_with("uantizeLinear"));
      if (!is_left_out) options.ops.emplace_back(op);
    }
  } else if (!subject.empty()) {
    FAKENPU_LET(model, load_model(subject));
    FAKENPU_LET(run, seeded_run(model, ""));
    options.around = Scenario{.model = std::move(model), .runs = {run}};
  }

  Tally tally;
  for (std::uint64_t index = 0; index < cases; ++index)
    try_case(generate(seed, index, options, *operators), index, *target, *operators, tally);

  const auto percent = [&](std::uint64_t count) {
    return 100 * static_cast<double>(count) / static_cast<double>(std::max<std::uint64_t>(tally.reached, 1));
  };
  fmt::print("{} {}: {} cases, {} compared, {} false alarms; a wrong value reached an output in {}\n", name, subject,
             cases, tally.compared, tally.false_alarms, tally.reached);
  fmt::print(
      "  reported {:.2f}%; without the run that drops the fault {:.2f}%; by the bounds alone {:.2f}%; only as a "
      "known fault {}\n",
      percent(tally.reported), percent(tally.reported - tally.by_experiment),
      percent(tally.reported - tally.by_experiment - tally.by_same_kernels), tally.only_known);
  // Only the bounds judge a user's provider, and half precision hides more than float32.
  const double least = name != "half" ? 99 : options.around ? 40 : 90;
  return percent(tally.reported) >= least && tally.only_known == 0 && tally.false_alarms == 0;
}

}  // namespace
}  // namespace fakenpu

int main(int count, char** words) {
  constexpr std::string_view targets[] = {"native", "ort", "ort-optimize", "half"};
  if (count < 3 || count > 4 || !std::ranges::contains(targets, std::string_view(words[1]))) {
    fmt::print(stderr, "{}", fakenpu::usage);
    return 2;
  }
  const auto passed = fakenpu::self_test(words[1], std::strtoull(words[2], nullptr, 10), count > 3 ? words[3] : "");
  if (!passed) fmt::print(stderr, "error: {}\n", passed.error().message);
  return !passed ? 2 : *passed ? 0 : 1;
}
