#include "analysis/explain/half_precision.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ranges>

#include "analysis/explain/wording.h"
#include "fuzz/campaign/isolated.h"
#include "fuzz/campaign/limits.h"
#include "fuzz/reference/reference.h"
#include "sim/base/fail.h"
#include "sim/base/text.h"
#include "sim/graph/walk.h"

namespace fakenpu::explainer {
namespace {

constexpr std::size_t shifted_outputs_shown = 5;
constexpr std::size_t overflows_shown = 5;

HalfNodes nodes_placed_in_half(const Scenario& scenario, const Explanation& explanation) {
  const Program& program = explanation.planning->program;
  IdVector<NodeId, DeviceId> device_of(program.model.nodes.size());
  for (const Explanation::Step& step : explanation.steps) {
    if (step.device >= scenario.devices.size() || scenario.devices[step.device].precision != DType::float16) continue;
    for (const std::size_t position : step.nodes) {
      const NodeId node = explanation.nodes[position].id;
      if (!node) continue;
      device_of[node] = DeviceId(step.device);
      for (const GraphId body : bodies(program.model.nodes[node])) {
        for (const NodeId inner : nested_nodes(program.model, body)) device_of[inner] = DeviceId(step.device);
      }
    }
  }
  // A fused group is computed in integers.
  for (std::size_t i = 0; i < program.quantised_groups.size(); ++i) {
    for (const NodeId node : program.quantised_groups[i]) {
      if (!device_of[node]) continue;
      const std::vector<bool>& unfused = explanation.planning->claims.answers[device_of[node]].unfused;
      if (i < unfused.size() && !unfused[i]) device_of[node] = DeviceId();
    }
  }
  HalfNodes half;
  for (const NodeId node : scenario.model.nodes.ids()) {
    if (!device_of[node] || scenario.model.nodes[node].op.ends_with("uantizeLinear")) continue;
    half.resize(scenario.model.nodes.size());
    half[node] = {node, {true}};
  }
  return half;
}

OutputShift shift_between(const Tensor& single, const Tensor& half) {
  if (!single || !half || single.shape() != half.shape()) return {.is_comparable = false};
  OutputShift shift{.elements = single.size()};
  if (!is_float(single.dtype()) && !is_integer(single.dtype()) && single.dtype() != DType::boolean) {
    shift.is_comparable = single == half;
    return shift;
  }
  for (std::size_t i = 0; i < single.size(); ++i) {
    const double before = single.number(i);
    const double after = half.number(i);
    if (std::isfinite(before)) shift.largest_magnitude = std::max(shift.largest_magnitude, std::abs(before));
    if (before == after || (std::isnan(before) && std::isnan(after))) continue;
    ++shift.changed;
    if (!std::isfinite(before)) continue;
    if (std::isfinite(after)) {
      shift.largest_change = std::max(shift.largest_change, std::abs(after - before));
    } else {
      ++shift.not_finite;
    }
  }
  return shift;
}

// What the worker sends back as plain bytes, after an OutputShift for each output.
struct OverflowRecord {
  NodeId node;
  float number = 0;
};

template <class Record>
void append_record(std::string& bytes, const Record& record) {
  bytes.append(reinterpret_cast<const char*>(&record), sizeof record);
}

template <class Record>
Record take_record(std::string_view& bytes) {
  Record record;
  bytes.copy(reinterpret_cast<char*>(&record), sizeof record);
  bytes.remove_prefix(sizeof record);
  return record;
}

Result<std::string> run_in_both_precisions(const Scenario& scenario, const HalfNodes& half,
                                           const Operators& operators) {
  const Model& model = scenario.model;
  const std::vector<Input>& inputs = scenario.runs[0].inputs;
  std::vector<Tensor> in_float32;
  {  // A reference holds every value, so only one is alive at a time.
    const Reference plain = run_reference(model, inputs, scenario.options, operators);
    if (plain.misfit) return fail(Status::invalid_input, "{}", *plain.misfit);
    for (const ValueId output : model.main().outputs) in_float32.push_back(plain.values[output]);
    if (!plain.failures.empty() && std::ranges::contains(in_float32, DType::undefined, &Tensor::dtype)) {
      const auto& [node, error] = plain.failures[0];
      return fail(error.status, "{} fails on these inputs: {}", describe(model, node), error.message);
    }
  }
  const Reference rounded = run_reference(model, inputs, scenario.options, operators, half);
  std::string bytes;
  for (const auto& [output, single] : std::views::zip(model.main().outputs, in_float32)) {
    append_record(bytes, rounded.random[output] ? OutputShift{.is_comparable = false}
                                                : shift_between(single, rounded.values[output]));
  }
  for (const auto& [node, number] : rounded.overflows) append_record(bytes, OverflowRecord{node, number});
  return bytes;
}

std::string shift_in_words(const OutputShift& shift) {
  if (!shift.is_comparable) return "cannot be compared: it is random, or has another shape or no value";
  if (shift.changed == 0) return "does not move";
  std::string words = fmt::format("moves by up to {:.3g}, where its largest magnitude is {:.3g}", shift.largest_change,
                                  shift.largest_magnitude);
  if (shift.not_finite == 0) return words;
  const std::string lost =
      fmt::format("is no longer finite in {} of {}", shift.not_finite, counted(shift.elements, "element"));
  return shift.not_finite == shift.changed ? lost : lost + ", and " + words;
}

// For putting the worst first.
double severity_of(const OutputShift& shift) {
  if (!shift.is_comparable || shift.not_finite > 0) return HUGE_VAL;
  return shift.largest_change == 0 ? 0 : shift.largest_change / shift.largest_magnitude;
}

}  // namespace

std::optional<HalfPrecisionReport> measure_half_precision(const Scenario& scenario, const Explanation& explanation,
                                                          const Operators& operators) {
  if (explanation.error) return std::nullopt;
  const HalfNodes half = nodes_placed_in_half(scenario, explanation);
  if (half.empty()) return std::nullopt;
  if (scenario.runs.empty())
    return HalfPrecisionReport{.not_measured = "there are no inputs; a scenario can give them"};
  const auto work = [&] { return run_in_both_precisions(scenario, half, operators); };
  const Result<std::string> sent = call_in_worker(work, limits_for(scenario, WorkerOptions{}));
  if (!sent) return HalfPrecisionReport{.not_measured = sent.error().message};

  const Model& model = scenario.model;
  HalfPrecisionReport report;
  std::string_view bytes = *sent;
  for (const ValueId output : model.main().outputs)
    report.outputs.emplace_back(model.values[output].name, take_record<OutputShift>(bytes));
  while (!bytes.empty()) {
    const auto [node, number] = take_record<OverflowRecord>(bytes);
    report.overflows.emplace_back(std::string(label(model, node)), qualified_op(model.nodes[node]), number);
  }
  std::ranges::stable_sort(report.outputs, std::greater(),
                           [](const auto& output) { return severity_of(output.second); });
  return report;
}

std::string to_text(const HalfPrecisionReport& report) {
  std::string text = "\nHalf precision, against float32 on one set of inputs\n";
  const auto line = [&](const std::string& words) { text += "  " + printable(words) + '\n'; };
  if (!report.not_measured.empty()) {
    line("not measured: " + shortened(report.not_measured, 200));
  } else if (report.overflows.empty()) {
    line("no node overflows");
  }
  // The first is often harmless, as with the mask of a transformer, and must not hide the others.
  for (const auto& overflow : report.overflows | std::views::take(overflows_shown)) {
    line(fmt::format("{} {} ({}): {:g} is past 65504",
                     &overflow == report.overflows.data() ? "the first node to overflow is" : "then",
                     shortened(overflow.node, 48), overflow.op, overflow.number));
  }
  if (report.overflows.size() > overflows_shown)
    line(fmt::format("... and {} more (see --json)", report.overflows.size() - overflows_shown));
  for (const auto& [name, shift] : report.outputs | std::views::take(shifted_outputs_shown))
    line(fmt::format("output {} {}", shortened(name, 32), shift_in_words(shift)));
  if (report.outputs.size() > shifted_outputs_shown)
    line(fmt::format("... and {} more (see --json)", report.outputs.size() - shifted_outputs_shown));
  return text;
}

Json to_json(const HalfPrecisionReport& report) {
  if (!report.not_measured.empty()) return Json::object({{"not_measured", report.not_measured}});
  const auto described = [](const HalfPrecisionReport::Overflow& overflow) {
    return Json::object({{"node", overflow.node}, {"op", overflow.op}, {"number", overflow.number}});
  };
  Json overflows = Json::array();
  for (const auto& overflow : report.overflows) overflows.push(described(overflow));
  Json outputs = Json::array();
  for (const auto& [name, shift] : report.outputs) {
    outputs.push(Json::object({{"name", name},
                               {"comparable", shift.is_comparable},
                               {"elements", shift.elements},
                               {"changed", shift.changed},
                               {"not_finite", shift.not_finite},
                               {"largest_change", shift.largest_change},
                               {"largest_magnitude", shift.largest_magnitude}}));
  }
  return Json::object({{"first_overflow", report.overflows.empty() ? Json() : described(report.overflows[0])},
                       {"overflows", overflows},
                       {"outputs", outputs}});
}

}  // namespace fakenpu::explainer
