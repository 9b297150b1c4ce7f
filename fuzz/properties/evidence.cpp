#include "fuzz/properties/evidence.h"

#include <fmt/format.h>

#include "sim/base/enum_names.h"
#include "sim/base/id_table.h"
#include "sim/passes/bounds.h"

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

}  // namespace

Records::Records(const Scenario& scenario, const Internals& observed)
    : internals(observed),
      program(observed.planning->program),
      plan(observed.planning->plan),
      calls(observed.journal.calls),
      host(scenario.devices.size()),
      scenario_(scenario),
      claimed_((host.index() + 1) * program.model.nodes.size()),
      step_of_call_(calls.size()),
      compiled_on_(plan.steps.size()) {
  IdTable<NodeId, StepId> starts(program.model.nodes.size());
  for (const StepId step : plan.steps.ids()) {
    if (!plan.steps[step].nodes.empty()) starts[plan.steps[step].nodes[0]] = step;
  }
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const Call& call = calls[i];
    const bool in_prepare = i < internals.prepare_calls;
    if (call.phase == Phase::execute) {
      step_of_call_[i] = step_of_call_[call.compiled_by];
    } else if (call.phase == Phase::query && in_prepare) {
      for (const NodeId node : call.nodes) claimed_[call.device.index() * starts.size() + node.index()] = true;
    } else if (call.phase == Phase::compile && !call.nodes.empty() && call.nodes[0].index() < starts.size()) {
      const StepId step = starts[call.nodes[0]];
      if (!step || plan.steps[step].nodes != call.nodes) continue;
      step_of_call_[i] = step;
      if (in_prepare && call.status == DriverStatus::ok && !call.fault) compiled_on_[step] = call.device;
    }
  }
}

const DeviceInfo& Records::device(DeviceId id) const {
  static const DeviceInfo host_info{.name = std::string(host_name), .kind = DeviceKind::cpu, .cost = {.compute = 1}};
  return id == host ? host_info : scenario_.devices[id.index()];
}

bool Records::is_usable(DeviceId id) const {
  const Options& options = scenario_.options;
  if (id == host) return options.host_cpu;
  if (options.cpu_devices == CpuDevices::allowed) return true;
  return (device(id).kind == DeviceKind::cpu) == (options.cpu_devices == CpuDevices::only);
}

bool Records::claimed(DeviceId id, std::span<const NodeId> nodes) const {
  return std::ranges::all_of(
      nodes, [&](NodeId node) { return claimed_[id.index() * program.model.nodes.size() + node.index()]; });
}

DeviceId Records::best_claimant(std::span<const NodeId> nodes) const {
  DeviceId best;
  for (const DeviceId id : devices()) {
    if (is_usable(id) && claimed(id, nodes) && (!best || device(id).cost.compute < device(best).cost.compute))
      best = id;
  }
  return best;
}

std::vector<DeviceId> Records::fallbacks(StepId step, DeviceId first) const {
  std::vector<DeviceId> others;
  for (const DeviceId id : devices()) {
    if (scenario_.options.fallback && id != first && is_usable(id) && claimed(id, plan.steps[step].nodes))
      others.push_back(id);
  }
  std::ranges::sort(others, {}, [&](DeviceId id) { return std::tuple(id == host, device(id).cost.compute, id); });
  return others;
}

StepId Records::step_of(const Call& call) const { return step_of_call_[&call - calls.data()]; }

std::span<const Call> Records::run_calls(std::size_t run) const {
  const RunRecord& record = internals.runs[run];
  return std::span(calls).subspan(record.first_call, record.end_call - record.first_call);
}

ValueId Records::original(ValueId value) const {
  const Model& model = scenario_.model;
  if (value.index() < model.values.size()) return value;
  const auto writes = [&](const Node& node) { return std::ranges::contains(node.outputs, value); };
  const Node& copy = *std::ranges::find_if(program.model.nodes, writes);
  const auto is_source = [&](const Node& node) {
    return node.op == copy.op && node.inputs == copy.inputs && node.attributes == copy.attributes;
  };
  return std::ranges::find_if(program.model.nodes, is_source)->outputs[0];
}

std::string Records::describe_step(StepId step) const {
  const std::vector<NodeId>& nodes = plan.steps[step].nodes;
  if (nodes.empty()) return fmt::format("step {} (empty)", step.index());
  return fmt::format("step {} (\"{}\"{})", step.index(), label(program.model, nodes[0]),
                     nodes.size() > 1 ? fmt::format(" and {} more", nodes.size() - 1) : "");
}

Evidence::Evidence(const Scenario& judged, const Observation& observed, const Operators& operators)
    : scenario(judged), observation(observed) {
  const Options& options = scenario.options;
  const Bounds bounds = parse_bounds(options.bounds).value_or(Bounds());
  truths.reserve(observation.runs.size());
  for (std::size_t run = 0; run < observation.runs.size(); ++run) {
    Truth& truth = truths.emplace_back(run_reference(scenario.model, scenario.runs[run].inputs, options, operators));
    if (!truth.reference.misfit) truth.outside_bounds = input_outside(scenario.model, bounds, truth.reference);
    truth.goes_to_host = truth.outside_bounds && options.out_of_bounds == OutOfBounds::cpu && options.host_cpu;
  }
  if (observation.internals) records.emplace(scenario, *observation.internals);
}

std::string describe(const std::optional<Error>& error) {
  return error ? fmt::format("{} ({})", name_of(error->status), error->message) : "ok";
}

}  // namespace fakenpu
