#include "fuzz/properties/untested.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>

#include "fuzz/properties/labels.h"
#include "sim/base/enum_names.h"
#include "sim/graph/walk.h"
#include "sim/passes/scopes.h"

namespace fakenpu {
namespace {

struct InjectedFault {
  DeviceId device;
  const Profile& profile;
  const Fault& fault;
  bool has_fired;

  std::string name() const {
    return fmt::format("{} at {}{}{} on \"{}\"", name_of(fault.kind), name_of(fault.at),
                       fault.call ? fmt::format(" call {}", *fault.call) : "",
                       fault.op.empty() ? "" : " of " + fault.op, profile.name);
  }
};

std::vector<InjectedFault> injected_faults(const Evidence& evidence) {
  const std::optional<Log>& log = evidence.observation.log;
  std::vector<InjectedFault> faults;
  for (const DeviceId device : IdRange<DeviceId>(evidence.scenario.devices.size())) {
    const Profile& profile = evidence.scenario.devices[device.index()];
    for (std::size_t i = 0; i < profile.faults.size(); ++i) {
      const auto is_it = [&](const LogEntry& call) {
        return call.device == device && call.fault && call.fault_index == i;
      };
      const bool has_fired =
          log && (std::ranges::any_of(log->entries, is_it) || std::ranges::any_of(log->earlier_faults, is_it));
      faults.push_back({device, profile, profile.faults[i], has_fired});
    }
  }
  return faults;
}

bool expects_a_plan(const Scenario& scenario) {
  return !scenario.expect.placement.empty() || !scenario.expect.steps.empty();
}

bool has_a_step(const Evidence& evidence, const Profile& device) {
  return std::ranges::contains(evidence.observation.steps, device.name, &PlacedStep::device);
}

// A file may set a fault as a trap, to show that the runtime never gets there. It then has an expectation that the
// fault would have broken, or one that keeps the device from being called.
bool is_expected_not_to_fire(const InjectedFault& injected, const Evidence& evidence, const CheckOptions& options) {
  const Scenario& scenario = evidence.scenario;
  const Fault& fault = injected.fault;
  const bool checks_all = !options.outputs_only;
  const bool checks_plan = checks_all && expects_a_plan(scenario);
  if (!is_usable(scenario, injected.device) || (checks_all && evidence.observation.prepare_error)) return true;
  if (checks_plan && !has_a_step(evidence, injected.profile)) return true;
  if (fault.at != Phase::execute) return checks_plan && fault.kind != FaultKind::slow;
  return std::ranges::all_of(scenario.runs, [&](const Run& run) {
    const RunExpectation& expect = run.expect;
    if (fault.kind == FaultKind::corrupt && !expect.outputs.empty()) return true;
    const bool pins_the_end = expect.status && (expect.status != Status::ok || !scenario.options.fallback);
    return checks_all && fault.kind != FaultKind::slow && (expect.fallbacks || pins_the_end);
  });
}

bool should_show(const InjectedFault& injected, const Evidence& evidence) {
  return injected.has_fired && injected.fault.kind == FaultKind::corrupt && !evidence.observation.tolerance;
}

std::optional<std::string> untested_fault(const Evidence& evidence, const CheckOptions& options) {
  for (const InjectedFault& injected : injected_faults(evidence)) {
    const Fault& fault = injected.fault;
    if (injected.has_fired) {
      if (options.given_devices && should_show(injected, evidence))
        return fmt::format("the fault {} fired, but no output shows its wrong value", injected.name());
      continue;
    }
    if (!options.given_devices && is_expected_not_to_fire(injected, evidence, options)) continue;
    if (!evidence.log)
      return fmt::format("{} keeps no log that could show the fault {}", evidence.target.name(), injected.name());
    std::string why = fmt::format("the fault {} never fired, so it was not tested", injected.name());
    if (options.given_devices || options.outputs_only || fault.kind == FaultKind::slow) return why;
    return why + "; if that is meant, give " +
           (fault.at == Phase::execute ? "each run `expect: {fallbacks: N}`" : "`expect` a `placement` or `steps`");
  }
  return std::nullopt;
}

// Of the keys that the target does not act on, one that could have changed the result of this scenario.
std::optional<std::string> dropped_key(const Profile& device, const Evidence& evidence, const CheckOptions& options) {
  if (device.precision == DType::float16 && evidence.traits.half_devices != Support::yes &&
      !evidence.observation.runs.empty() && has_a_step(evidence, device))
    return "precision";
  // A hosted fake applies these two, or its runtime has channels last anyway.
  if (device.layout == Layout::nchw || evidence.traits.changes_layout || (evidence.log && evidence.log->is_hosted))
    return std::nullopt;
  const Model& model = evidence.scenario.model;
  const NodesByLabel nodes(model);
  const bool checks_plan = !options.outputs_only && expects_a_plan(evidence.scenario);
  for (const PlacedStep& step : evidence.observation.steps) {
    for (const std::string& name : step.nodes) {
      const NodeId node = nodes.find(name);
      if (!node || step.device != device.name) continue;
      const std::string op = qualified_op(model.nodes[node]);
      if (std::ranges::contains(device.except_nhwc, op)) return "except_nhwc";
      if (checks_plan && (op.contains("Conv") || op.contains("Pool"))) return "layout";
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> unfired_faults(const Evidence& evidence) {
  std::vector<std::string> names;
  for (const InjectedFault& injected : injected_faults(evidence)) {
    if (evidence.log && !injected.has_fired) names.push_back(injected.name());
  }
  return names;
}

bool has_corruption_to_show(const Evidence& evidence) {
  return std::ranges::any_of(injected_faults(evidence), [&](const auto& one) { return should_show(one, evidence); });
}

IdVector<ValueId, Reach> reach_of_values(const Evidence& evidence) {
  const Model& model = evidence.scenario.model;
  IdVector<ValueId, Reach> reach(model.values.size());
  const auto note_computed = [&](NodeId node) {
    for (const ValueId output : model.nodes[node].outputs) {
      if (output) reach[output] = Reach::computed;
    }
  };
  for (const NodeId id : planned_nodes(model)) {
    const Node& node = model.nodes[id];
    const auto has_result = [&](const Truth& truth) {
      return std::ranges::any_of(node.outputs,
                                 [&](ValueId output) { return output && truth.reference.values[output]; });
    };
    if (std::ranges::none_of(evidence.truths, has_result)) continue;
    note_computed(id);
    // The reference has no values for the body of a Scan.
    for (const GraphId body : node.is_control_flow() ? SmallVector<GraphId, 2>() : bodies(node))
      std::ranges::for_each(nested_nodes(model, body), note_computed);
  }
  for (std::size_t i = 0; i < evidence.compared_outputs.size(); ++i) {
    if (evidence.compared_outputs[i]) reach[model.main().outputs[i]] = Reach::compared;
  }
  return reach;
}

std::vector<std::string> untested_parts(const Model& model, const IdVector<ValueId, Reach>& reach) {
  const auto reach_of = [&](ValueId value) {
    return value && value.index() < reach.size() ? reach[value] : Reach::none;
  };
  std::vector<std::string> parts;
  for (const ValueId output : model.main().outputs) {
    if (reach_of(output) == Reach::compared) continue;
    std::string name = fmt::format("output \"{}\"", model.values[output].name);
    if (!std::ranges::contains(parts, name)) parts.push_back(std::move(name));
  }
  const auto has_run = [&](NodeId node) {
    return std::ranges::any_of(model.nodes[node].outputs,
                               [&](ValueId output) { return reach_of(output) != Reach::none; });
  };
  for (const NodeId id : model.nodes.ids()) {
    for (const Attribute& attribute : model.nodes[id].attributes) {
      const auto* body = std::get_if<GraphId>(&attribute.data);
      if (body != nullptr && !model.graphs[*body].nodes.empty() &&
          std::ranges::none_of(model.graphs[*body].nodes, has_run))
        parts.push_back(fmt::format("{} of \"{}\"", attribute.name, label(model, id)));
    }
  }
  return parts;
}

std::optional<std::string> why_untested(const Evidence& evidence, const CheckOptions& options) {
  const Scenario& scenario = evidence.scenario;
  const Observation& observation = evidence.observation;
  // The fuzzer sets up more than a finding needs. And a real device takes the place of the fakes, with their faults.
  if ((is_saved_finding(scenario) && !options.given_devices) || evidence.traits.fake_devices == Support::no)
    return std::nullopt;
  const bool has_work_to_place = !scenario.devices.empty() && !scenario.model.nodes.empty();
  if (has_work_to_place && !observation.prepare_error && !observation.log && observation.steps.empty())
    return evidence.target.name() + " reports no steps, so nothing shows that a device ran";
  for (const Profile& device : scenario.devices) {
    if (const auto key = dropped_key(device, evidence, options)) {
      return fmt::format("the result depends on {}.{}, which {} does not act on; use a target that does, such as ort",
                         device.name, *key, evidence.target.name());
    }
  }
  return untested_fault(evidence, options);
}

}  // namespace fakenpu
