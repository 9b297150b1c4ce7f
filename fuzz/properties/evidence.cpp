#include "fuzz/properties/evidence.h"

#include <fmt/format.h>

#include "fuzz/properties/half_nodes.h"
#include "fuzz/properties/step_rules.h"
#include "sim/base/enum_names.h"
#include "sim/passes/constants.h"
#include "sim/passes/inputs.h"

namespace fakenpu {
namespace {

std::optional<std::string> input_outside(const Model& model, const Bounds& bounds, const Reference& reference) {
  const auto inside = [](const Range& range, std::int64_t size) { return range.min <= size && size <= range.max; };
  for (const ValueId input : model.main().inputs) {
    const auto entry = std::ranges::find(bounds, model.values[input].name, &InputBounds::name);
    const Shape& shape = reference.values[input].shape();
    if (entry != bounds.end() && !std::ranges::equal(entry->dims, shape, inside)) {
      return fmt::format("\"{}\" is {}, outside the bounds", entry->name, to_string(shape));
    }
  }
  return std::nullopt;
}

std::optional<std::string> unknown_output(const Model& model, const Run& run) {
  const auto name_of_output = [&](ValueId output) -> const std::string& { return model.values[output].name; };
  for (const auto& [name, bytes] : run.output_capacity) {
    if (!std::ranges::contains(model.main().outputs, name, name_of_output))
      return fmt::format("\"{}\" has a buffer, but is no output", name);
  }
  return std::nullopt;
}

// Our own runtime is taken at its word, since its passes are what would decide. Any other is held against them.
std::optional<Error> fault_of_scenario(const Evidence& evidence) {
  const Scenario& scenario = evidence.scenario;
  const std::optional<Error>& error = evidence.observation.prepare_error;
  if (!error || scenario.model_error) return error;
  if (evidence.planning != nullptr) {
    // With a plan in hand, `unsupported` is a constant that no kernel can compute.
    const bool lacks_kernel = error->status == Status::unsupported && !evidence.planning->error;
    const bool is_bad = error->status == Status::invalid_model || error->status == Status::invalid_input ||
                        error->status == Status::limit_exceeded || lacks_kernel;
    return is_bad ? error : std::nullopt;
  }
  const auto program = lower(scenario.model, scenario.options.bounds, scenario.options.fold, evidence.operators);
  if (!program) return program.error();
  const auto constants = Constants::compute(*program, evidence.operators, evidence.tensor_bytes_max());
  return constants ? std::nullopt : std::optional(constants.error());
}

}  // namespace

Evidence::Evidence(const Scenario& judged, const Observation& observed, Target& tested, const Operators& kernels,
                   const std::optional<Experiment>& varied)
    : scenario(judged),
      observation(observed),
      target(tested),
      traits(tested.traits()),
      operators(kernels),
      experiment(varied),
      planning(observed.internals && observed.log ? observed.internals->planning.get() : nullptr) {
  const Options& options = scenario.options;
  const Bounds bounds = bounds_by_input(scenario.model, options.bounds);
  if (observation.log)
    log.emplace(scenario, *observation.log, planning != nullptr ? &planning->plan : nullptr, traits.falls_back);
  truths.reserve(observation.runs.size());
  for (std::size_t run = 0; run < observation.runs.size(); ++run) {
    Truth& truth = truths.emplace_back(
        run_reference(scenario.model, scenario.runs[run].inputs, options, operators, half_nodes(*this, run)));
    if (!truth.reference.misfit) truth.reference.misfit = unknown_output(scenario.model, scenario.runs[run]);
    if (!truth.reference.misfit) truth.outside_bounds = input_outside(scenario.model, bounds, truth.reference);
    truth.goes_to_host = truth.outside_bounds && options.out_of_bounds == OutOfBounds::cpu && options.host_cpu;
  }
  if (log) apply_step_rules(*this, *log);
  bad_scenario = fault_of_scenario(*this);
}

const Observation& Evidence::control(bool optimize) const {
  std::optional<Observation>& control = controls_[optimize ? 1 : 0];
  if (!control) {
    Scenario varied = scenario;
    varied.optimize = optimize;
    Experiment alone = experiment.value_or(Experiment());
    alone.without_devices = true;
    control = observe(target, varied, alone);
  }
  return *control;
}

std::size_t Evidence::tensor_bytes_max() const {
  return traits.limits == Support::no ? limits::tensor_bytes : scenario.options.max_tensor_bytes;
}

ValueId Evidence::original(ValueId value) const {
  if (value.index() < scenario.model.values.size()) return value;
  if (planning == nullptr) return {};
  const Model& planned = planning->program.model;
  const auto writes = [&](const Node& node) { return std::ranges::contains(node.outputs, value); };
  const Node& copy = *std::ranges::find_if(planned.nodes, writes);
  const auto is_source = [&](const Node& node) {
    return node.op == copy.op && node.inputs == copy.inputs && node.attributes == copy.attributes;
  };
  return std::ranges::find_if(planned.nodes, is_source)->outputs[0];
}

std::string describe(const std::optional<Error>& error) {
  return error ? fmt::format("{} ({})", name_of(error->status), error->message) : "ok";
}

}  // namespace fakenpu
