#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fuzz/properties/labels.h"
#include "fuzz/properties/properties.h"
#include "sim/base/id_table.h"
#include "sim/graph/walk.h"

// The properties that read the steps as the target reports them.
namespace fakenpu {
namespace {

using Labels = std::vector<std::string_view>;

// "none" for a device that the scenario does not have, such as a user's provider.
DeviceId device_named(const Scenario& scenario, std::string_view name) {
  const auto found = std::ranges::find(scenario.devices, name, &Profile::name);
  if (found == scenario.devices.end() && name != host_name) return {};
  return DeviceId(static_cast<std::size_t>(found - scenario.devices.begin()));
}

// Runtimes copy a DequantizeLinear for each reader and may fold some copies, so its label says little. They take it,
// and a QuantizeLinear, with the operator between them.
bool is_quantiser(const Node& node) { return node.op.ends_with("uantizeLinear"); }

// Only what the profile says by name. Its rules on types and shapes depend on what the runtime has inferred.
bool is_refused_by_name(const Profile& device, const Model& model, NodeId id) {
  if (model.nodes[id].is_control_flow() || is_quantiser(model.nodes[id])) return false;
  // In a group that the device fuses, an activation goes with the operator before it.
  if (device.fuses && (model.nodes[id].is("Relu") || model.nodes[id].is("Clip"))) return false;
  const std::string op = qualified_op(model.nodes[id]);
  return (!device.all_ops && !std::ranges::contains(device.ops, op, &OpRule::op)) ||
         std::ranges::contains(device.except, op) ||
         (device.nodes && !std::ranges::contains(*device.nodes, label(model, id)));
}

bool is_refused_in_claims(const Evidence& evidence, NodeId node, const std::string& device) {
  const auto& refused_by = evidence.observation.refused_by;
  return node.index() < refused_by.size() && !is_quantiser(evidence.scenario.model.nodes[node]) &&
         std::ranges::contains(refused_by[node], device);
}

Judgement steps_fit_the_model(const Evidence& evidence) {
  const Model& model = evidence.scenario.model;
  const std::vector<PlacedStep>& steps = evidence.observation.steps;
  const NodesByLabel nodes(model);
  constexpr std::size_t unplaced = SIZE_MAX;
  IdTable<NodeId, std::size_t> step_of(model.nodes.size(), unplaced);
  for (std::size_t step = 0; step < steps.size(); ++step) {
    const DeviceId device = device_named(evidence.scenario, steps[step].device);
    for (const std::string& name : steps[step].nodes) {
      const NodeId node = nodes.find(name);
      if (!node) continue;
      if (step_of[node] != unplaced && !is_quantiser(model.nodes[node]))
        return broken("node placed twice", "{} is in step {} and again in step {}", describe(model, node),
                      step_of[node], step);
      step_of[node] = std::min(step_of[node], step);
      // A log says exactly what was claimed, and `steps_fit_the_log` goes by that.
      if (!evidence.log && device.index() < evidence.scenario.devices.size() &&
          (is_refused_by_name(evidence.scenario.devices[device.index()], model, node) ||
           is_refused_in_claims(evidence, node, steps[step].device))) {
        return broken("unclaimed node", "{} is on \"{}\", which refuses it", describe(model, node), steps[step].device);
      }
    }
  }
  if (!evidence.traits.orders_steps) return std::nullopt;
  const IdVector<ValueId, NodeId> producer = producers(model);
  for (const NodeId node : step_of.ids()) {
    for (const ValueId input : model.nodes[node].inputs) {
      const std::size_t source = input && producer[input] ? step_of[producer[input]] : unplaced;
      if (source == unplaced || source <= step_of[node] || is_quantiser(model.nodes[producer[input]])) continue;
      return broken("order", "{} is in step {}, but reads \"{}\" from step {}", describe(model, node), step_of[node],
                    model.values[input].name, source);
    }
  }
  return std::nullopt;
}

Judgement steps_fit_the_log(const LogIndex& log, const std::vector<PlacedStep>& steps) {
  for (const DeviceId device : log.devices()) {
    if (device == log.host && log.is_hosted) continue;
    const std::string& name = log.device(device).name;
    Labels compiled;
    Labels reported;
    for (const LoggedStep& step : log.steps) {
      if (step.compiled_on != device) continue;
      for (const NodeId node : step.nodes) compiled.push_back(log.label_of(node));
    }
    for (const PlacedStep& step : steps) {
      if (step.device == name) reported.insert(reported.end(), step.nodes.begin(), step.nodes.end());
    }
    if (compiled == reported) continue;
    // Nodes that the runtime made itself can be nameless in its report, and are then only counted.
    const bool as_many = compiled.size() == reported.size();
    std::erase(reported, "");
    std::ranges::sort(compiled);
    std::ranges::sort(reported);
    if (!as_many || !std::ranges::includes(compiled, reported))
      return broken("wrong report", "\"{}\" compiled {}, but the target reports {} on it", name, compiled, reported);
  }
  return std::nullopt;
}

}  // namespace

Judgement plan_is_accepted(const Evidence& evidence) {
  const Observation& observation = evidence.observation;
  if (observation.dropped_claims)
    return broken("dropped claims", "the runtime dropped a device's claims: {}", *observation.dropped_claims);
  if (status_of(observation.prepare_error) != Status::invalid_plan) return std::nullopt;
  const Error& error = *observation.prepare_error;
  return broken(
      evidence.planning != nullptr ? std::string(kind_of(error.message)) : evidence.target.kind_of_failure(error), "{}",
      error.message);
}

Judgement steps_are_valid(const Evidence& evidence) {
  if (evidence.observation.prepare_error) return std::nullopt;
  if (auto finding = evidence.is_rewritten() ? std::nullopt : steps_fit_the_model(evidence)) return finding;
  return evidence.log ? steps_fit_the_log(*evidence.log, evidence.observation.steps) : std::nullopt;
}

Judgement steps_avoid_unusable_devices(const Evidence& evidence) {
  for (const PlacedStep& step : evidence.observation.steps) {
    const DeviceId device = device_named(evidence.scenario, step.device);
    if (!device || is_usable(evidence.scenario, device)) continue;
    return broken(step.device == host_name ? "host" : "device", "\"{}\" is switched off, yet has {}", step.device,
                  step.nodes);
  }
  return std::nullopt;
}

}  // namespace fakenpu
