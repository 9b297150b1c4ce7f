#include "fuzz/properties/coverage.h"

#include <fmt/format.h>

#include <array>

#include "fuzz/properties/properties.h"
#include "sim/base/enum_names.h"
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
  sent_to_cpu,
  query_error,
  query_dead,
  query_timeout,
  query_bad_reply,
  compile_error,
  compile_dead,
  compile_timeout,
  compile_bad_reply,
  execute_error,
  execute_dead,
  execute_timeout,
  execute_bad_reply,
  execute_never_enough,
  invalid_input,
  unsupported,
  compile_failed,
  out_of_bounds,
  output_too_small,
  device_failed,
  bad_driver_reply,
  timeout,
  limit_exceeded,
};

constexpr auto enum_names(Mark) {
  return std::to_array<std::string_view>({"dynamic-temporaries",
                                          "dynamic-preprocessing",
                                          "cpu-modes",
                                          "shape-bounds",
                                          "ssd-folding",
                                          "faults",
                                          "several-steps",
                                          "several-accelerators",
                                          "pruned-node",
                                          "folded-node",
                                          "output-feeds-step",
                                          "constant-output",
                                          "shared-constant",
                                          "overridden-initializer",
                                          "quantised-group",
                                          "copied-dequantize",
                                          "steered-if",
                                          "steered-loop",
                                          "whole-control-flow",
                                          "nested-control-flow",
                                          "fault-in-body",
                                          "no-iterations",
                                          "empty-temporary",
                                          "retry-exact",
                                          "retry-one-at-a-time",
                                          "retry-blind",
                                          "compile-fallback",
                                          "run-fallback",
                                          "fallback-to-device",
                                          "dynamic-fallback",
                                          "shape-refused",
                                          "sent-to-cpu",
                                          "query-error",
                                          "query-dead",
                                          "query-timeout",
                                          "query-bad-reply",
                                          "compile-error",
                                          "compile-dead",
                                          "compile-timeout",
                                          "compile-bad-reply",
                                          "execute-error",
                                          "execute-dead",
                                          "execute-timeout",
                                          "execute-bad-reply",
                                          "execute-never-enough",
                                          "status-invalid-input",
                                          "status-unsupported",
                                          "status-compile-failed",
                                          "status-out-of-bounds",
                                          "status-output-too-small",
                                          "status-device-failed",
                                          "status-bad-driver-reply",
                                          "status-timeout",
                                          "status-limit-exceeded"});
}

constexpr std::size_t index(auto named) { return static_cast<std::size_t>(named); }
constexpr std::size_t behaviour_count = index(Mark::faults) + 1;
constexpr std::size_t single_count = enum_names(Mark{}).size();
static_assert(single_count == index(Mark::limit_exceeded) + 1);

template <class Visit>
void for_each_pair(Visit visit) {
  std::size_t bit = single_count;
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
    if (evidence_.records && !evidence_.records->internals.planning->error) {
      mark_program(*evidence_.records);
      mark_plan(*evidence_.records);
      for (const Call& call : evidence_.records->calls) mark_call(*evidence_.records, call);
      for (std::size_t run = 0; run < evidence_.truths.size(); ++run) mark_run(*evidence_.records, run);
    }
    for (const std::string& name : evidence_.observation.marks) mark(from_name<Mark>(name).value());
    for_each_pair([&](std::size_t a, std::size_t b, std::size_t bit) { marks_[bit] = marks_[a] && marks_[b]; });
    return marks_;
  }

 private:
  void mark(Mark which, bool occurred = true) {
    if (occurred) marks_.set(index(which));
  }

  void mark_status(const std::optional<Error>& error) {
    const Status status = status_of(error);
    mark(Mark::invalid_input, status == Status::invalid_input);
    mark(Mark::unsupported, status == Status::unsupported);
    if (status >= Status::compile_failed)
      marks_.set(index(Mark::compile_failed) + index(status) - index(Status::compile_failed));
  }

  void mark_program(const Records& records) {
    const Program& program = records.program;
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
    for (const DeviceId device : records.devices())
      mark(Mark::cpu_modes, !records.is_usable(device) && !records.plan.steps.empty());
  }

  void mark_plan(const Records& records) {
    const Model& model = records.program.model;
    const auto is_dynamic = [&](ValueId value) { return !records.program.facts[value].is_fixed(); };
    IdVector<ValueId, bool> is_taken(model.values.size());
    IdVector<ValueId, bool> follows_dynamic_input(model.values.size());
    for (const ValueId input : model.main().inputs) follows_dynamic_input[input] = is_dynamic(input);
    DeviceId accelerator;
    for (const Step& step : records.plan.steps) {
      const bool follows =
          std::ranges::any_of(step.inputs, [&](ValueId value) { return bool(follows_dynamic_input[value]); });
      for (const ValueId output : step.outputs) follows_dynamic_input[output] = follows;
      for (const ValueId constant : step.constants) {
        mark(Mark::shared_constant, is_taken[constant]);
        is_taken[constant] = true;
      }
      if (step.device == records.host) continue;
      mark(Mark::several_accelerators, accelerator && accelerator != step.device);
      accelerator = step.device;
      const Shapes shapes = scenario_.devices[step.device.index()].shapes;
      mark(Mark::dynamic_preprocessing, shapes == Shapes::fixed && follows);
      mark(Mark::shape_bounds, shapes == Shapes::bounded && !scenario_.options.bounds.empty() &&
                                   std::ranges::any_of(step.inputs, is_dynamic));
      if (model.graphs.size() == 1) continue;
      for (const NodeId node : step.nodes) mark(Mark::whole_control_flow, model.nodes[node].is_control_flow());
    }
    for (const GraphId graph : records.plan.stages.ids()) {
      for (const Stage& stage : records.plan.stages[graph]) {
        if (!stage.steered) continue;
        mark(model.nodes[stage.steered].is("If") ? Mark::steered_if : Mark::steered_loop);
        mark(Mark::nested_control_flow, graph != main_graph);
      }
    }
  }

  void mark_call(const Records& records, const Call& call) {
    const StepId step = records.step_of(call);
    if (call.fault && call.fault != FaultKind::corrupt) {
      constexpr std::size_t kinds_per_phase = index(Mark::compile_error) - index(Mark::query_error);
      mark(Mark::faults);
      marks_.set(index(Mark::query_error) + kinds_per_phase * index(call.phase) + index(*call.fault));
      mark(Mark::fault_in_body, step && records.plan.steps[step].graph != main_graph);
    }
    mark(Mark::shape_refused, call.status == DriverStatus::shape_refused);
    if (call.status == DriverStatus::too_small && !call.fault && call.device != records.host) {
      marks_.set(index(Mark::retry_exact) + index(scenario_.devices[call.device.index()].shape_reports));
    }
    mark(Mark::compile_fallback,
         step && records.compiled_on(step) && records.compiled_on(step) != records.plan.steps[step].device);
  }

  void mark_run(const Records& records, std::size_t run) {
    const Truth& truth = evidence_.truths[run];
    const Model& model = scenario_.model;
    mark(Mark::shape_bounds, truth.outside_bounds.has_value());
    mark(Mark::sent_to_cpu, truth.goes_to_host);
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
    for (const Call& call : records.run_calls(run)) {
      const StepId step = records.step_of(call);
      if (step && call.phase == Phase::execute && call.status == DriverStatus::ok)
        mark_execution(records, truth, step, call.device);
    }
  }

  void mark_execution(const Records& records, const Truth& truth, StepId step, DeviceId device) {
    const Graph& main = records.program.model.main();
    const bool moved = device != records.compiled_on(step);
    mark(Mark::run_fallback, moved);
    mark(Mark::fallback_to_device, moved && device != records.host);
    for (const ValueId input : records.plan.steps[step].inputs) {
      if (std::ranges::contains(main.inputs, input)) continue;
      const bool is_dynamic = !records.program.facts[input].is_fixed();
      const Tensor& tensor = truth.reference.values[records.original(input)];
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
    for_each_pair([&](std::size_t a, std::size_t b, std::size_t) {
      all.push_back(fmt::format("{}+{}", singles[a], singles[b]));
    });
    return all;
  }();
  return names;
}

Coverage coverage_of(const Evidence& evidence) { return Marker(evidence).run(); }

}  // namespace fakenpu
