// How soon a campaign finds a provider that takes one kind of node and corrupts it. docs/benchmarks.md has the method.
// Usage: provider_benchmark PLUGIN [SAMPLE_SIZE] [SEED]

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fuzz/campaign/campaign.h"
#include "fuzz/generate/choices.h"
#include "fuzz/targets/ort/ort_target.h"
#include "sim/base/enum_names.h"
#include "sim/onnx/read/all_operators.h"
#include "support/process/clock.h"

namespace fakenpu {
namespace {

constexpr double seconds_max = 3;

// A list counts if all its elements are the same.
std::optional<std::string> spelled(const Attribute::Data& data) {
  if (const auto* number = std::get_if<std::int64_t>(&data)) return fmt::format("{}", *number);
  if (const auto* number = std::get_if<float>(&data)) return fmt::format("{}", *number);
  if (const auto* text = std::get_if<std::string>(&data)) return fmt::format("\"{}\"", *text);
  const auto* list = std::get_if<std::vector<std::int64_t>>(&data);
  if (list == nullptr || list->empty() || std::ranges::min(*list) != std::ranges::max(*list)) return std::nullopt;
  return fmt::format("{}", list->front());
}

// Each operator, alone, with each value of an attribute and with each type, as entries for a profile's `ops`.
std::vector<std::string> kinds_of_node(const Operators& operators) {
  std::set<std::string> kinds;
  for (std::uint64_t index = 0; index < 20'000; ++index) {
    const Model model = generate(0, index, {.traits = ort_traits()}, operators).model;
    for (const Node& node : model.nodes) {
      if (node.is("Constant")) continue;  // ONNX Runtime shows no provider such a node
      if ((node.op.contains("Sequence") && !node.is("ReverseSequence")) || node.op.starts_with("Optional"))
        continue;  // no fake takes containers
      const std::string op = qualified_op(node);
      kinds.insert(op);
      for (const Attribute& attribute : node.attributes) {
        if (const auto value = spelled(attribute.data))
          kinds.insert(fmt::format("{{{}: {{attributes: {{{}: [{}]}}}}}}", op, attribute.name, *value));
      }
      const DType dtype = node.input(0) ? model.values[node.inputs[0]].dtype : DType::undefined;
      if (dtype != DType::undefined && !node.is_control_flow())
        kinds.insert(fmt::format("{{{}: {{inputs: {{0: {{dtypes: [{}]}}}}}}}}", op, name_of(dtype)));
    }
  }
  return {kinds.begin(), kinds.end()};
}

// From the start of the campaign, with its probes, until the wrong values are found and shrunk.
std::optional<double> seconds_to_find(const std::string& kind, const std::string& plugin, std::uint64_t seed,
                                      const Operators& operators) {
  const std::string profile =
      fmt::format("{{name: narrow, ops: [{}], faults: [{{at: execute, kind: corrupt}}]}}", kind);
  const TargetOptions target{.provider_library = plugin, .provider_options = {{"profile", profile}}};
  const Harness harness{[&](TargetKind) { return make_ort_target(target); }, operators};
  const double began = seconds_now();
  const Result<Tally> tally = run_campaign(
      {.seed = seed, .seconds = seconds_max, .generator = {.target = TargetKind::ort}, .fail_fast = true}, harness);
  if (!tally) fmt::print("{}\n", tally.error().message);
  const bool found = tally && !tally->discoveries.empty() && tally->discoveries[0].finding.property == "same-results";
  return found ? std::optional(seconds_now() - began) : std::nullopt;
}

int measure(const std::string& plugin, std::size_t sample_size, std::uint64_t seed) {
  const std::unique_ptr<Operators> operators = make_all_operators();
  std::vector<std::string> kinds = kinds_of_node(*operators);
  fmt::print("{} kinds of node\n", kinds.size());
  generation::Choices(seed).shuffle(kinds);
  kinds.resize(std::min(kinds.size(), sample_size));
  std::vector<double> times;
  for (const std::string& kind : kinds) {
    const std::optional<double> seconds = seconds_to_find(kind, plugin, seed, *operators);
    if (seconds && *seconds <= seconds_max) times.push_back(*seconds);
    fmt::print("{:>7} {}\n", seconds ? fmt::format("{:.2f} s", *seconds) : "missed", kind);
    std::fflush(stdout);
  }
  std::ranges::sort(times);
  fmt::print("{} of {} within {} s; median {:.2f} s\n", times.size(), kinds.size(), seconds_max,
             times.empty() ? 0 : times[times.size() / 2]);
  return 0;
}

}  // namespace
}  // namespace fakenpu

int main(int count, char** arguments) {
  if (count < 2) {
    fmt::print(stderr, "usage: provider_benchmark PLUGIN [SAMPLE_SIZE] [SEED]\n");
    return 2;
  }
  return fakenpu::measure(arguments[1], count > 2 ? std::stoul(arguments[2]) : 100,
                          count > 3 ? std::stoul(arguments[3]) : 1);
}
