#include "fuzz/properties/coverage.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "fuzz/properties/labels.h"
#include "fuzz/properties/properties.h"
#include "sim/base/enum_names.h"
#include "sim/base/id_table.h"
#include "sim/graph/walk.h"
#include "sim/ops/traits.h"

namespace fakenpu {
namespace {

// The behaviours come first; each pair of them is a mark too.
enum class Mark : std::uint8_t {
  dynamic_temporaries,
  dynamic_preprocessing,
  cpu_modes,
  shape_bounds,
  ssd_folding,
  faults,
  several_steps,
  several_accelerators,
  pruned_node,
  folded_node,
  output_feeds_step,
  constant_output,
  shared_constant,
  overridden_initializer,
  quantised_group,
  copied_dequantize,
  steered_if,
  steered_loop,
  whole_control_flow,
  nested_control_flow,
  fault_in_body,
  no_iterations,
  empty_temporary,
  retry_exact,
  retry_one_at_a_time,
  retry_blind,
  compile_fallback,
  run_fallback,
  fallback_to_device,
  dynamic_fallback,
  shape_refused,
  concurrent_runs,
  spent_fault,
  compiled_again,
  half_precision,
  step_given_up,
  parted_group,
  sent_to_cpu,
};

constexpr auto enum_names(Mark) {
  // clang-format off
  return std::to_array<std::string_view>({
      "dynamic-temporaries", "dynamic-preprocessing", "cpu-modes", "shape-bounds", "ssd-folding", "faults",
      "several-steps", "several-accelerators", "pruned-node", "folded-node", "output-feeds-step", "constant-output",
      "shared-constant", "overridden-initializer", "quantised-group", "copied-dequantize", "steered-if",
      "steered-loop", "whole-control-flow", "nested-control-flow", "fault-in-body", "no-iterations",
      "empty-temporary", "retry-exact", "retry-one-at-a-time", "retry-blind", "compile-fallback", "run-fallback",
      "fallback-to-device", "dynamic-fallback", "shape-refused", "concurrent-runs", "spent-fault", "compiled-again",
      "half-precision", "step-given-up", "parted-group", "sent-to-cpu"});
  // clang-format on
}

// After those come the faults that can be injected, the statuses that a valid case can end in, and the pairs.
constexpr std::pair<Phase, FaultKind> marked_faults[] = {
    {Phase::query, FaultKind::error},          {Phase::query, FaultKind::dead},
    {Phase::query, FaultKind::timeout},        {Phase::query, FaultKind::bad_reply},
    {Phase::compile, FaultKind::error},        {Phase::compile, FaultKind::dead},
    {Phase::compile, FaultKind::timeout},      {Phase::compile, FaultKind::bad_reply},
    {Phase::execute, FaultKind::error},        {Phase::execute, FaultKind::dead},
    {Phase::execute, FaultKind::timeout},      {Phase::execute, FaultKind::bad_reply},
    {Phase::execute, FaultKind::never_enough}, {Phase::query, FaultKind::reset},
    {Phase::compile, FaultKind::reset},        {Phase::execute, FaultKind::reset},
    {Phase::execute, FaultKind::slow}};

constexpr Status marked_statuses[] = {Status::invalid_input,    Status::unsupported,      Status::compile_failed,
                                      Status::out_of_bounds,    Status::output_too_small, Status::device_failed,
                                      Status::bad_driver_reply, Status::timeout,          Status::limit_exceeded};

constexpr std::size_t behaviour_count = std::to_underlying(Mark::faults) + 1;
constexpr std::size_t first_fault = enum_names(Mark{}).size();
constexpr std::size_t first_status = first_fault + std::size(marked_faults);
constexpr std::size_t first_pair = first_status + std::size(marked_statuses);
static_assert(first_fault == std::to_underlying(Mark::sent_to_cpu) + 1);

template <class Visit>
void for_each_pair(Visit visit) {
  std::size_t bit = first_pair;
  for (std::size_t a = 0; a < behaviour_count; ++a) {
    for (std::size_t b = a + 1; b < behaviour_count; ++b) visit(a, b, bit++);
  }
}

class Marker {
 public:
  explicit Marker(const Evidence& evidence) : evidence_(evidence), scenario_(evidence.scenario) {}

  Coverage run() {
    mark_status(evidence_.observation.prepare_error);
    for (const RunResult& result : evidence_.observation.runs) mark_status(result.error);
    mark(Mark::several_steps, evidence_.observation.steps.size() > 1);
    mark_steps();
    const Planning* planning = evidence_.planning;
    if (planning != nullptr && !planning->error) {
      mark_program(planning->program);
      mark_plan(*planning);
    }
    if (evidence_.log) {
      for (const LogEntry& entry : evidence_.log->entries) mark_call(*evidence_.log, entry);
      for (const LogEntry& earlier : evidence_.observation.log->earlier_faults) {
        if (const Fault* fault = evidence_.log->fault_of(earlier)) mark(Mark::spent_fault, fault->once);
      }
    }
    for (std::size_t run = 0; run < evidence_.truths.size(); ++run) mark_run(run);
    for (const std::string& name : evidence_.observation.marks) mark_listed(0, mark_names(), name);
    for_each_pair([&](std::size_t a, std::size_t b, std::size_t bit) { marks_[bit] = marks_[a] && marks_[b]; });
    return marks_;
  }

 private:
  void mark(Mark which, bool occurred = true) {
    if (occurred) marks_.set(std::to_underlying(which));
  }

  template <class T>
  void mark_listed(std::size_t first_bit, std::span<const T> list, const T& item) {
    const auto found = std::ranges::find(list, item);
    if (found != list.end()) marks_.set(first_bit + (found - list.begin()));
  }

  void mark_status(const std::optional<Error>& error) {
    if (error) mark_listed<Status>(first_status, marked_statuses, error->status);
  }

  void mark_steps() {
    const std::string* accelerator = nullptr;
    const auto nodes = scenario_.model.graphs.size() > 1 ? std::optional(NodesByLabel(scenario_.model)) : std::nullopt;
    for (const PlacedStep& step : evidence_.observation.steps) {
      const bool on_host = step.device == host_name;
      mark(Mark::several_accelerators, !on_host && accelerator != nullptr && *accelerator != step.device);
      if (!on_host) accelerator = &step.device;
      for (std::size_t i = 0; nodes && i < step.nodes.size(); ++i) {
        const NodeId node = nodes->find(step.nodes[i]);
        if (!node || !scenario_.model.nodes[node].is_control_flow()) continue;
        mark(!on_host                               ? Mark::whole_control_flow
             : scenario_.model.nodes[node].is("If") ? Mark::steered_if
                                                    : Mark::steered_loop);
      }
    }
    for (const DeviceId device : IdRange<DeviceId>(scenario_.devices.size() + 1))
      mark(Mark::cpu_modes, !is_usable(scenario_, device) && !evidence_.observation.steps.empty());
  }

  void mark_program(const Program& program) {
    for (const NodeId node : program.folded) {
      mark(Mark::folded_node);
      mark(Mark::ssd_folding,
           !program.model.nodes[node].domain.empty() && reads_only_shapes(program.model.nodes[node]));
    }
    std::size_t nodes_left = program.folded.size();
    for (const Graph& graph : program.model.graphs) nodes_left += graph.nodes.size();
    mark(Mark::pruned_node, nodes_left < program.model.nodes.size());
    mark(Mark::quantised_group, !program.quantised_groups.empty());
    mark(Mark::copied_dequantize, program.model.nodes.size() > scenario_.model.nodes.size());
    for (const ValueId output : program.model.main().outputs)
      mark(Mark::constant_output, program.facts[output].constant);
  }

  void mark_plan(const Planning& planning) {
    const Model& model = planning.program.model;
    mark(Mark::parted_group, planning.claims.whole_groups.size() < planning.program.quantised_groups.size());
    for (const Claims::Withdrawal& gone : planning.claims.withdrawals)
      mark(Mark::step_given_up, gone.rule != "parted_group");
    const auto is_dynamic = [&](ValueId value) { return !planning.program.facts[value].is_fixed(); };
    IdTable<ValueId, bool> is_taken(model.values.size());
    IdTable<ValueId, bool> follows_dynamic_input(model.values.size());
    for (const ValueId input : model.main().inputs) follows_dynamic_input[input] = is_dynamic(input);
    for (const Step& step : planning.plan.steps) {
      const bool follows =
          std::ranges::any_of(step.inputs, [&](ValueId value) { return bool(follows_dynamic_input[value]); });
      for (const ValueId output : step.outputs) follows_dynamic_input[output] = follows;
      for (const ValueId constant : step.constants) {
        mark(Mark::shared_constant, is_taken[constant]);
        is_taken[constant] = true;
      }
      if (step.device == evidence_.log->host) continue;
      const Shapes shapes = scenario_.devices[step.device.index()].shapes;
      mark(Mark::dynamic_preprocessing, shapes == Shapes::fixed && follows);
      mark(Mark::shape_bounds, shapes == Shapes::bounded && !scenario_.options.bounds.empty() &&
                                   std::ranges::any_of(step.inputs, is_dynamic));
    }
    for (const GraphId graph : planning.plan.stages.ids()) {
      for (const Stage& stage : planning.plan.stages[graph]) {
        if (!stage.steered) continue;
        mark(model.nodes[stage.steered].is("If") ? Mark::steered_if : Mark::steered_loop);
        mark(Mark::nested_control_flow, graph != main_graph);
      }
    }
  }

  void mark_call(const LogIndex& log, const LogEntry& call) {
    const StepId step = log.step_of(call);
    if (call.fault && call.fault != FaultKind::corrupt) {
      mark(Mark::faults);
      mark_listed<std::pair<Phase, FaultKind>>(first_fault, marked_faults,
                                               {static_cast<Phase>(call.kind), *call.fault});
      const NodeId first = step ? log.steps[step].nodes[0] : NodeId();
      mark(Mark::fault_in_body, log.is_original(first) && !std::ranges::contains(scenario_.model.main().nodes, first));
    }
    mark(Mark::shape_refused, call.reply == DriverStatus::shape_refused && !call.fault);
    if (call.reply == DriverStatus::too_small && !call.fault && call.device != log.host) {
      const ShapeReports reports = scenario_.devices[call.device.index()].shape_reports;
      mark(Mark::retry_exact, reports == ShapeReports::exact);
      mark(Mark::retry_one_at_a_time, reports == ShapeReports::one_at_a_time);
      mark(Mark::retry_blind, reports == ShapeReports::none);
      mark(Mark::dynamic_temporaries, evidence_.planning == nullptr);
    }
    mark(Mark::compile_fallback,
         step && log.steps[step].compiled_on && log.steps[step].compiled_on != log.steps[step].planned);
  }

  void mark_run(std::size_t run) {
    const Truth& truth = evidence_.truths[run];
    const Model& model = scenario_.model;
    mark(Mark::shape_bounds, truth.outside_bounds.has_value());
    mark(Mark::sent_to_cpu, truth.goes_to_host);
    mark(Mark::half_precision, !truth.reference.half.empty());
    if (!truth.runs_as_planned()) return;
    for (const ValueId input : model.main().inputs) {
      const Tensor& stored = model.values[input].initializer;
      mark(Mark::overridden_initializer, stored && stored != truth.reference.values[input]);
    }
    for (std::size_t i = 0; model.graphs.size() > 1 && i < model.main().nodes.size(); ++i) {
      const Node& node = model.nodes[model.main().nodes[i]];
      if (!node.is("Loop") || node.outputs.empty() || !node.outputs[0] || !truth.reference.values[node.outputs[0]])
        continue;
      mark(Mark::no_iterations, !truth.reference.values[model.graphs[bodies(node)[0]].inputs[0]]);
    }
    if (!evidence_.log) return;
    for (const LogEntry& call : evidence_.log->of_run(run)) {
      const StepId step = evidence_.log->step_of(call);
      if (step && call.kind == EntryKind::compile)
        mark(Mark::compiled_again, call.device == evidence_.log->steps[step].compiled_on);
      if (step && call.kind == EntryKind::execute && call.reply == DriverStatus::ok)
        mark_execution(truth, evidence_.log->steps[step], call.device);
    }
  }

  void mark_execution(const Truth& truth, const LoggedStep& step, DeviceId device) {
    const Planning* planning = evidence_.planning;
    const Graph& main = (planning != nullptr ? planning->program.model : scenario_.model).main();
    const bool moved = device != step.compiled_on;
    mark(Mark::run_fallback, moved);
    mark(Mark::fallback_to_device, moved && device != evidence_.log->host);
    for (const ValueId input : step.inputs) {
      if (!evidence_.original(input) || std::ranges::contains(main.inputs, input)) continue;
      const bool is_dynamic = planning != nullptr && !planning->program.facts[input].is_fixed();
      const Tensor& tensor = truth.reference.values[evidence_.original(input)];
      mark(Mark::dynamic_temporaries, is_dynamic);
      mark(Mark::dynamic_fallback, is_dynamic && moved);
      mark(Mark::empty_temporary, tensor && tensor.size() == 0);
      mark(Mark::output_feeds_step, std::ranges::contains(main.outputs, input));
    }
  }

  const Evidence& evidence_;
  const Scenario& scenario_;
  Coverage marks_;
};

}  // namespace

std::span<const std::string> mark_names() {
  static const std::vector<std::string> names = [] {
    constexpr auto singles = enum_names(Mark{});
    std::vector<std::string> all(singles.begin(), singles.end());
    for (const auto& [phase, kind] : marked_faults) all.push_back(fmt::format("{}-{}", name_of(phase), name_of(kind)));
    for (const Status status : marked_statuses) all.push_back(fmt::format("status-{}", name_of(status)));
    for (std::string& name : all) std::ranges::replace(name, '_', '-');
    for_each_pair([&](std::size_t a, std::size_t b, std::size_t) {
      all.push_back(fmt::format("{}+{}", singles[a], singles[b]));
    });
    return all;
  }();
  return names;
}

Coverage coverage_of(const Evidence& evidence) { return Marker(evidence).run(); }

}  // namespace fakenpu
