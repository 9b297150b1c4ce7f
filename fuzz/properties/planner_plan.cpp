#include <set>

#include "fuzz/properties/properties.h"
#include "fuzz/properties/quantised_groups.h"
#include "sim/base/id_table.h"
#include "sim/graph/walk.h"

// Judges a plan from the operands of its nodes alone, without the planner's captures, problems or validator.
namespace fakenpu::planner {
namespace {

using Values = SmallVector<ValueId, 16>;

void sort_unique(Values& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

Values sorted(const std::vector<ValueId>& values) {
  Values copy(values.begin(), values.end());
  std::ranges::sort(copy);
  return copy;
}

// The operands of a node, and whatever its bodies read without defining it.
ValueIds needs_of(const Model& model, const Node& node) {
  ValueIds needs;
  for (const ValueId input : node.inputs) {
    if (input) needs.push_back(input);
  }
  for (const GraphId id : bodies(node)) {
    const Graph& body = model.graphs[id];
    Values defined(body.inputs.begin(), body.inputs.end());
    Values read(body.outputs.begin(), body.outputs.end());
    for (const ValueId value : body.initializers) defined.push_back(value);
    for (const NodeId inner : body.nodes) {
      for (const ValueId value : model.nodes[inner].outputs) defined.push_back(value);
      for (const ValueId value : needs_of(model, model.nodes[inner])) read.push_back(value);
    }
    sort_unique(defined);
    for (const ValueId value : read) {
      if (!std::ranges::binary_search(defined, value)) needs.push_back(value);
    }
  }
  return needs;
}

class PlanChecker {
 public:
  explicit PlanChecker(const Evidence& evidence)
      : log_(*evidence.log),
        plan_(evidence.planning->plan),
        model_(evidence.planning->program.model),
        placed_(model_.nodes.size()),
        values_(model_.values.size()) {
    // Constant are the initializers that no input overrides, and what the plan says it folded. `facts_hold` tests that.
    const Model& given = evidence.scenario.model;
    for (const Graph& graph : given.graphs) {
      for (const ValueId value : graph.initializers) values_[value].constant = true;
      for (const ValueId value : graph.inputs) values_[value].constant = false;
    }
    for (const NodeId node : evidence.planning->program.folded) {
      for (const ValueId output : model_.nodes[node].outputs) {
        if (output) values_[output].constant = true;
      }
    }
  }

  Judgement run() {
    for (const ValueId input : model_.main().inputs) values_[input].available = true;
    if (auto finding = walk(main_graph)) return finding;
    if (steps_seen_ != plan_.steps.size()) return broken("unreachable step", "a step is in no stage");
    for (const StepId step : plan_.steps.ids()) {
      if (auto finding = check_outputs(step)) return finding;
    }
    return std::nullopt;
  }

 private:
  struct Use {
    bool constant = false;
    bool available = false;
    bool read = false;
    bool needed_elsewhere = false;  // outside the step that makes it
    StepId maker;
  };

  const std::string& name(ValueId value) const { return model_.values[value].name; }
  bool is_constant(ValueId value) const { return values_[value].constant; }

  Judgement walk(GraphId graph) {
    for (const Stage& stage : plan_.stages[graph]) {
      if (auto finding = stage.step ? walk_step(stage.step) : walk_steered(stage.steered)) return finding;
    }
    for (const NodeId node : model_.graphs[graph].nodes) {
      if (!placed_[node]) return broken("unplaced node", "{} is in no step", describe(model_, node));
    }
    for (const ValueId output : model_.graphs[graph].outputs) {
      if (!values_[output].available && !is_constant(output))
        return broken("missing output", "nothing writes the output \"{}\"", name(output));
      values_[output].read = values_[output].needed_elsewhere = true;
    }
    return std::nullopt;
  }

  Judgement place(NodeId node, StepId step, Values& inputs, Values& constants) {
    if (placed_[node]) return broken("node placed twice", "{} is in two steps", describe(model_, node));
    placed_[node] = true;
    for (const ValueId value : needs_of(model_, model_.nodes[node])) {
      Use& use = values_[value];
      if (!use.available && !is_constant(value)) {
        return broken("order", "{} runs before \"{}\" is written", describe(model_, node), name(value));
      }
      use.read = true;
      if (step && use.maker == step) continue;
      use.needed_elsewhere = true;
      (is_constant(value) ? constants : inputs).push_back(value);
    }
    for (const ValueId output : model_.nodes[node].outputs) {
      if (output) values_[output] = {.available = true, .maker = step};
    }
    return std::nullopt;
  }

  Judgement walk_steered(NodeId node) {
    if (!model_.nodes[node].is_control_flow())
      return broken("steered operator", "{} is on no device", describe(model_, node));
    Values unused;
    if (auto finding = place(node, StepId(), unused, unused)) return finding;
    for (const GraphId body : bodies(model_.nodes[node])) {
      for (const ValueId input : model_.graphs[body].inputs) values_[input].available = true;
      if (auto finding = walk(body)) return finding;
    }
    return std::nullopt;
  }

  Judgement walk_step(StepId id) {
    const Step& step = plan_.steps[id];
    ++steps_seen_;
    Values inputs;
    Values constants;
    for (const NodeId node : step.nodes) {
      if (!log_.claimed(step.device, {&node, 1})) {
        return broken("unclaimed node", "{} is on \"{}\", which did not claim it", describe(model_, node),
                      log_.device(step.device).name);
      }
      if (auto finding = place(node, id, inputs, constants)) return finding;
    }
    if (auto finding = same_boundary(id, "inputs", step.inputs, inputs)) return finding;
    return same_boundary(id, "constants", step.constants, constants);
  }

  Judgement check_outputs(StepId id) const {
    const Step& step = plan_.steps[id];
    Values outputs;
    for (const NodeId node : step.nodes) {
      bool is_live = false;
      for (const ValueId output : model_.nodes[node].outputs) {
        is_live |= output && values_[output].read;
        if (output && values_[output].needed_elsewhere) outputs.push_back(output);
      }
      if (!is_live) return broken("dead node", "{} is in a step, but nothing needs it", describe(model_, node));
    }
    if (outputs.empty()) return broken("empty step", "{} has no outputs", log_.describe_step(id));
    return same_boundary(id, "outputs", step.outputs, outputs);
  }

  Judgement same_boundary(StepId step, std::string_view side, const std::vector<ValueId>& planned,
                          Values& needed) const {
    sort_unique(needed);
    const Values listed = sorted(planned);
    const auto [extra, missing] = std::ranges::mismatch(listed, needed);
    if (missing != needed.end() && (extra == listed.end() || *missing < *extra)) {
      return broken(side, "the {} of {} lack \"{}\"", side, log_.describe_step(step), name(*missing));
    }
    if (extra != listed.end())
      return broken(side, "the {} of {} needlessly have \"{}\"", side, log_.describe_step(step), name(*extra));
    return std::nullopt;
  }

  const LogIndex& log_;
  const Plan& plan_;
  const Model& model_;
  IdTable<NodeId, bool> placed_;
  IdTable<ValueId, Use> values_;
  std::size_t steps_seen_ = 0;
};

// A needless group gives right results, but keeps its nodes off devices that take only some of them.
Judgement quantised_groups_are_due(const Model& original, const Program& program) {
  const Model& model = program.model;
  const auto is_inner = [&](NodeId node) { return !model.nodes[node].op.ends_with("uantizeLinear"); };
  for (const std::vector<NodeId>& group : program.quantised_groups) {
    if (is_inner(group.back()) && !gives_no_floats(model.nodes[group.back()]))
      return broken("quantised group", "{} ends a group, but gives floats", describe(model, group.back()));
    if (std::ranges::count_if(group, is_inner) < 2) continue;
    const NodeId activation = group[group.size() - 2];
    if (!changes_no_level(original, original.nodes[activation], original.nodes[group.back()]))
      return broken("quantised group", "{} clamps levels, but joins the group before it", describe(model, activation));
  }
  return std::nullopt;
}

Judgement quantised_groups_are_whole(const Model& original, const Planning& planning) {
  constexpr std::size_t nodes_max = 20'000;  // the search is quadratic
  const auto dequantises = [](const Node& node) { return node.op == "DequantizeLinear"; };
  if (original.nodes.size() > nodes_max || std::ranges::none_of(original.nodes, dequantises)) return std::nullopt;
  const Model& model = planning.program.model;
  const IdVector<ValueId, NodeId> source = producers(original);
  const IdVector<ValueId, NodeId> producer = producers(model);
  std::set<NodeId> parted;  // `withdrawals_have_causes` judges these
  for (const std::vector<NodeId>& group : planning.program.quantised_groups) parted.insert_range(group);
  for (const std::vector<NodeId>& group : planning.claims.whole_groups) {
    for (const NodeId node : group) parted.erase(node);
  }

  for (const Step& step : planning.plan.steps) {
    const Graph& graph = original.graphs[step.graph];
    for (const NodeId id : step.nodes) {
      if (id.index() >= original.nodes.size()) continue;
      const Node& node = original.nodes[id];
      const auto [is_group, activation, is_quantised_next] = group_round(original, graph, source, node);
      if (!is_group || parted.contains(id)) continue;

      const auto leaves_step = [&](ValueId value) { return std::ranges::contains(step.outputs, value); };
      bool whole = !is_quantised_next || std::ranges::none_of(node.outputs, leaves_step);
      if (activation != nullptr) whole &= !leaves_step(activation->outputs[0]);
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        if (is_dequantised(original, graph, source, node.inputs[i]))
          whole &= std::ranges::contains(step.nodes, producer[model.nodes[id].inputs[i]]);
      }
      if (!whole)
        return broken("quantised group", "{} is parted from its DequantizeLinear or QuantizeLinear",
                      describe(model, id));
    }
  }
  return std::nullopt;
}

}  // namespace

Judgement valid_plan(const Evidence& evidence) {
  if (evidence.planning->error) return std::nullopt;
  if (auto finding = PlanChecker(evidence).run()) return finding;
  // The checks of reported steps are left out where there are none.
  const std::size_t reported = evidence.observation.steps.size(), planned = evidence.planning->plan.steps.size();
  if (!evidence.observation.prepare_error && reported != planned)
    return broken("wrong report", "the session reports {} steps, but its plan has {}", reported, planned);
  if (auto finding = quantised_groups_are_due(evidence.scenario.model, evidence.planning->program)) return finding;
  return quantised_groups_are_whole(evidence.scenario.model, *evidence.planning);
}

Judgement offloaded(const Evidence& evidence) {
  const LogIndex& log = *evidence.log;
  const Planning& planning = *evidence.planning;
  const Model& model = planning.program.model;
  if (planning.error || !planning.plan.offloads_all) return std::nullopt;

  IdTable<NodeId, std::span<const NodeId>> group_of(model.nodes.size());
  for (const std::vector<NodeId>& group : planning.claims.whole_groups) {
    for (const NodeId node : group) group_of[node] = group;
  }
  std::size_t nodes_placed = 0;
  for (const Step& step : planning.plan.steps) {
    nodes_placed += step.nodes.size();
    for (const NodeId& node : step.nodes) {
      const DeviceId best = log.best_claimant(group_of[node].empty() ? std::span(&node, 1) : group_of[node]);
      if (!best || best == step.device) continue;
      return broken("not the best device", "{} is on \"{}\", though \"{}\" claims it and is better",
                    describe(model, node), log.device(step.device).name, log.device(best).name);
    }
  }
  for (const std::vector<Stage>& stages : planning.plan.stages) {
    for (const Stage& stage : stages) {
      const DeviceId best = stage.steered ? log.best_claimant({&stage.steered, 1}) : DeviceId();
      if (!best || best == log.host) continue;
      return broken("steered", "{} is steered, though \"{}\" takes it whole", describe(model, stage.steered),
                    log.device(best).name);
    }
  }
  for (const DeviceId device : log.devices()) {
    const auto asks_all = [&](const LogEntry& call) {
      return call.device == device && call.kind == EntryKind::query && call.nodes_asked >= nodes_placed;
    };
    if (is_usable(evidence.scenario, device) && std::ranges::none_of(log.of_prepare(), asks_all)) {
      return broken("not asked", "\"{}\" was not asked about every node", log.device(device).name);
    }
  }
  return std::nullopt;
}

}  // namespace fakenpu::planner
