#include "fuzz/properties/properties.h"
#include "sim/passes/inputs.h"

namespace fakenpu {
namespace {

// Whether a device can tell that the input is outside the bounds. In a body it is shown only the inputs that the body
// reads. In the main graph, bounds also reach it from other inputs, through named dimensions.
bool is_visibly_outside(const Scenario& scenario, const Reference& reference, ValueId input, bool in_main_graph) {
  const Model& model = scenario.model;
  const auto dims = model.values[input].dims.value_or(std::vector<DeclaredDim>());
  for (const InputBounds& entry : bounds_by_input(model, scenario.options.bounds)) {
    for (const ValueId bounded : model.main().inputs) {
      const Value& declared = model.values[bounded];
      const Shape& shape = reference.values[bounded].shape();
      if (declared.name != entry.name || shape.size() != entry.dims.size()) continue;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (entry.dims[axis].min <= shape[axis] && shape[axis] <= entry.dims[axis].max) continue;
        const bool shares_axis = declared.dims && !(*declared.dims)[axis].symbol.empty() &&
                                 std::ranges::contains(dims, (*declared.dims)[axis]);
        if (bounded == input || (in_main_graph && shares_axis)) return true;
      }
    }
  }
  return false;
}

Judgement devices_check_their_inputs(const Evidence& evidence, std::size_t run) {
  const LogIndex& log = *evidence.log;
  const Model& model = evidence.scenario.model;
  for (const LogEntry& call : log.of_run(run)) {
    if (!log.step_of(call)) continue;
    const LoggedStep& step = log.steps[log.step_of(call)];
    for (const ValueId input : step.inputs) {
      const bool in_main_graph = model.graphs.size() == 1 || std::ranges::contains(model.main().nodes, step.nodes[0]);
      if (!std::ranges::contains(model.main().inputs, input) ||
          !is_visibly_outside(evidence.scenario, evidence.truths[run].reference, input, in_main_graph))
        continue;
      return broken("reached a device", "run {}: \"{}\" is outside the bounds, yet reached \"{}\"", run + 1,
                    model.values[input].name, log.device(call.device).name);
    }
  }
  return std::nullopt;
}

Judgement no_device_is_called(const LogIndex& log, const Truth& truth, std::size_t run) {
  for (const LogEntry& call : log.of_run(run)) {
    if (!call.is_call() || (call.device == log.host && truth.goes_to_host)) continue;
    return broken("reached a device", "run {}: {}, yet \"{}\" was called", run + 1,
                  truth.outside_bounds ? *truth.outside_bounds : *truth.reference.misfit, log.device(call.device).name);
  }
  return std::nullopt;
}

}  // namespace

Judgement bounds_guard_devices(const Evidence& evidence) {
  const BoundsCheck checked = evidence.traits.bounds;
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    const Truth& truth = evidence.truths[run];
    Judgement finding;
    if (truth.reference.misfit ? evidence.traits.checks_inputs == Support::yes
                               : truth.outside_bounds && checked == BoundsCheck::by_runtime) {
      finding = no_device_is_called(*evidence.log, truth, run);
    } else if (truth.outside_bounds && checked == BoundsCheck::by_devices) {
      finding = devices_check_their_inputs(evidence, run);
    }
    if (finding) return finding;
  }
  return std::nullopt;
}

}  // namespace fakenpu
