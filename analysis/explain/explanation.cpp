#include "analysis/explain/explanation.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "analysis/explain/analysis.h"
#include "analysis/explain/wording.h"
#include "analysis/rewrite/sizes.h"
#include "fuzz/targets/native.h"
#include "sim/base/fail.h"
#include "sim/graph/walk.h"
#include "sim/graph/work.h"

namespace fakenpu::explainer {
namespace {

class Builder {
 public:
  explicit Builder(const Subject& subject)
      : subject_(subject), scenario_(subject.scenario), target_(subject.options.target), view_(make_view(subject)) {
    for (const Profile& profile : scenario_.devices) {
      made_.devices.push_back({profile.name, profile.kind != DeviceKind::cpu, profile.cost});
    }
    made_.devices.push_back({std::string(host_name), false, host_cost});
    made_.planning = view_.planning;
    made_.error = view_.planning->error;
    made_.is_optimised = view_.shown && (scenario_.target == TargetKind::native || scenario_.optimize);
    made_.loads_on_cpu = view_.loads_on_cpu;
    made_.obstacle = view_.obstacle;
    made_.written = view_.written;
  }

  Result<Explanation> run() && {
    if (made_.error) return std::move(made_);
    // Our own target runs the graph that is planned. Any other makes its own, and so says what to plan.
    const bool is_own = scenario_.target == TargetKind::native;
    Observation seen = target_ != nullptr && !is_own ? observe_as_written() : Observation();
    plan(seen);
    if (target_ != nullptr && is_own) seen = observe_as_planned();
    if (seen.skipped) return fail(Status::invalid_input, "{} cannot run this: {}", target_->name(), *seen.skipped);
    // Unless an optimiser may have removed every node, an empty plan would pass every gate.
    if (target_ != nullptr && !seen.internals && !seen.prepare_error && seen.steps.empty() && !seen.log &&
        !scenario_.optimize && !made_.planning->program.model.main().nodes.empty()) {
      return fail(Status::invalid_input, "{} reports no steps, so nothing shows what runs where", target_->name());
    }
    if (target_ != nullptr) adopt(seen);

    const auto& [error, program, claims, plan] = *made_.planning;
    position_ = {program.model.nodes.size(), Explanation::none};
    if (target_ != nullptr && !seen.internals) {
      place_by_name(std::move(seen));
    } else {
      place_as_planned(seen.internals ? seen.internals->placement : IdVector<StepId, DeviceId>());
    }
    if (view_.shown) list_gone();
    connect(made_);
    add_figures();
    list_refusals();
    const std::vector<RootCause> causes = find_causes(view_, expansion_, program, claims, scenario_.devices);
    list_causes(causes);
    if (subject_.options.fixes) made_.fixes = find_fixes(subject_, view_, made_, causes);
    return std::move(made_);
  }

 private:
  Observation observe_runs(Target& target, Scenario scenario) const {
    if (!subject_.options.timelines) scenario.runs.clear();
    // The runs only fill the timelines, however they end.
    for (Run& run : scenario.runs) run.expect = {};
    return observe(target, scenario);
  }

  Observation observe_as_written() const {
    return observe_runs(*target_, subject_.options.onnx_runtime ? rewrite::with_fixed_sizes(scenario_) : scenario_);
  }

  Observation observe_as_planned() const {
    if (!expansion_) return observe_runs(*target_, made_.shown ? *made_.shown : scenario_);
    const auto target = make_native_target(subject_.operators, {{scenario_.heuristic, expansion_->heuristic}});
    return observe_runs(*target, *made_.shown);
  }

  void plan(const Observation& seen) {
    // What a provider of the user's has claimed is not expanded.
    if (!view_.without_kernel.empty()) {
      std::set<std::string_view> placed;
      for (const PlacedStep& step : seen.steps) placed.insert(step.nodes.begin(), step.nodes.end());
      std::erase_if(view_.without_kernel, [&](NodeId id) { return placed.contains(label(view_.shown->model, id)); });
    }
    PlanAttempt attempt = attempt_plan(subject_, view_, scenario_.devices);
    expansion_ = std::move(attempt.expansion);
    const auto planning = expansion_ ? std::make_shared<Planning>(std::nullopt, expansion_->program) : view_.planning;
    planning->claims = std::move(attempt.claims);
    if (attempt.plan) {
      planning->plan = std::move(*attempt.plan);
    } else {
      planning->error = attempt.plan.error();
    }
    made_.planning = planning;
    made_.error = planning->error;
    made_.partition_seconds = attempt.seconds;
    made_.shown = expansion_ ? std::make_shared<Scenario>(expansion_->scenario) : view_.shown;
  }

  void adopt(Observation& seen) {
    made_.target = target_->name();
    made_.error = seen.prepare_error;
    if (!made_.error && seen.dropped_claims)
      made_.error = Error{Status::invalid_plan, "the runtime dropped a device's claims: " + *seen.dropped_claims};
    const auto bad_plan = std::ranges::find(seen.findings, "valid-plan", &Finding::property);
    if (!made_.error && bad_plan != seen.findings.end()) made_.error = Error{Status::invalid_plan, bad_plan->message};
    if (seen.internals && !seen.internals->planning->claims.answers.empty()) {
      made_.planning = seen.internals->planning;
      made_.timelines.push_back({"Prepare", seen.prepare_error, std::move(seen.internals->prepare_trace)});
    }
    for (std::size_t i = 0; i < seen.runs.size(); ++i) {
      made_.timelines.push_back({fmt::format("Run {}", i + 1), seen.runs[i].error, std::move(seen.runs[i].trace)});
    }
  }

  std::size_t node_position(NodeId id) {
    if (position_[id] == Explanation::none) {
      const Model& model = made_.planning->program.model;
      position_[id] = made_.nodes.size();
      made_.nodes.push_back({std::string(label(model, id)), qualified_op(model.nodes[id]), id});
    }
    return position_[id];
  }

  void start_step(std::size_t device) {
    made_.steps.push_back({.device = device});
    ++made_.devices[device].steps;
  }

  void add_to_step(std::size_t node) {
    made_.nodes[node].step = made_.steps.size() - 1;
    made_.steps.back().nodes.push_back(node);
    ++made_.devices[made_.steps.back().device].nodes;
  }

  void place_as_planned(const IdVector<StepId, DeviceId>& after_fallback) {
    const auto& [error, program, claims, plan] = *made_.planning;
    for (const NodeId node : program.folded) made_.folded.emplace_back(label(program.model, node));
    for (const NodeId node : placeable_nodes(program, claims)) node_position(node);
    for (const StepId id : plan.steps.ids()) {
      start_step((id.index() < after_fallback.size() ? after_fallback[id] : plan.steps[id].device).index());
      for (const NodeId node : plan.steps[id].nodes) add_to_step(node_position(node));
    }
  }

  // Another runtime folds and rewrites in its own way, so it may name nodes that we folded or never had.
  void place_by_name(Observation seen) {
    if (view_.shown)
      seen.steps = in_planned_graph(std::move(seen.steps), *made_.planning, expansion_, scenario_.devices);
    const auto& [error, program, claims, plan] = *made_.planning;
    if (seen.steps.empty() && made_.error) {
      for (const NodeId node : placeable_nodes(program, claims)) node_position(node);
    }
    std::unordered_map<std::string_view, NodeId> named;
    for (const NodeId id : program.model.nodes.ids()) named.emplace(label(program.model, id), id);
    made_.folded = std::move(seen.folded);
    for (const PlacedStep& step : seen.steps) {
      const auto device = std::ranges::find(made_.devices, step.device, &Explanation::Device::name);
      const std::size_t position = device - made_.devices.begin();
      if (device == made_.devices.end()) made_.devices.push_back({step.device, true});
      start_step(position);
      for (std::size_t i = 0; i < step.nodes.size(); ++i) {
        if (const auto known = named.extract(step.nodes[i])) {
          add_to_step(node_position(known.mapped()));
          continue;
        }
        const std::string op = i < step.ops.size() ? step.ops[i] : "";
        made_.nodes.push_back(
            {step.nodes[i].empty() ? fmt::format("{} {}", op, made_.nodes.size()) : step.nodes[i], op});
        add_to_step(made_.nodes.size() - 1);
      }
    }
  }

  // What has become of the nodes that are written, and that ONNX Runtime no longer has.
  void list_gone() {
    const Model& shown = view_.shown->model;
    std::unordered_set<std::string_view> listed;
    for (const Node& node : shown.nodes) listed.insert(node.name);
    const auto list = [&](const Model& model, std::span<const NodeId> nodes, std::vector<std::string>& names) {
      names.clear();
      for (const NodeId node : nodes) {
        if (listed.insert(label(model, node)).second) names.emplace_back(label(model, node));
      }
    };
    list(view_.written->model, view_.written->folded, made_.folded);
    list(scenario_.model, nested_nodes(scenario_.model), made_.optimised_away);
    if (!expansion_) return;
    for (const auto& [node, parts] : expansion_->parts) {
      made_.expanded.push_back({shown.nodes[node].name, shown.nodes[node].op});
    }
  }

  void add_figures() {
    const auto& [error, program, claims, plan] = *made_.planning;
    for (Explanation::Step& step : made_.steps) {
      for (const std::size_t position : step.nodes) {
        const NodeId node = made_.nodes[position].id;
        // The nodes inside such an If or Loop have steps of their own.
        if (node && !(was_asked_about(claims, node) && runs_in_runtime(program, claims, node)))
          step.work += work_of(program.model, program.facts, node);
      }
      const Explanation::Device& device = made_.devices[step.device];
      made_.figures.add_step(device.accelerates, device.cost, step.nodes.size(), step.work,
                             step.bytes_in.nominal + step.bytes_out.nominal);
    }
  }

  // Another runtime may have dropped the node, or have rewritten it into one that the device takes.
  bool is_kept_off(DeviceId device, NodeId node) const {
    if (position_[node] == Explanation::none) return false;
    const std::size_t step = made_.nodes[position_[node]].step;
    return step == Explanation::none || made_.steps[step].device != device.index();
  }

  void list_refusals() {
    const auto& [error, program, claims, plan] = *made_.planning;
    const DimensionNames names(program);
    for (const NodeId node : placeable_nodes(program, claims)) {
      for (const DeviceId device : claims.ranking) {
        const auto& refusal = claims.refusal(device, node);
        if (!refusal || !is_kept_off(device, node)) continue;
        made_.refusals.push_back(
            {position_[node], device.index(), {refusal->rule, names.in(*refusal), refusal->value}});
      }
    }
  }

  void list_causes(std::span<const RootCause> roots) {
    for (const RootCause& root : roots) {
      Explanation::Cause cause{root.device.index(), root.rule, root.summary};
      for (const NodeId node : root.nodes) {
        if (is_kept_off(root.device, node)) cause.nodes.push_back(position_[node]);
      }
      if (!cause.nodes.empty()) made_.causes.push_back(std::move(cause));
    }
    add_other_causes(made_, scenario_);
    std::ranges::stable_sort(made_.causes, std::greater(),
                             [](const Explanation::Cause& cause) { return cause.nodes.size(); });
  }

  const Subject& subject_;
  const Scenario& scenario_;
  Target* target_;
  View view_;
  std::optional<Expansion> expansion_;
  Explanation made_;
  IdVector<NodeId, std::size_t> position_;
};

}  // namespace

Result<Explanation> explain(const Scenario& scenario, const Heuristic& heuristic, const Operators& operators,
                            const ExplainOptions& options) {
  const Subject subject{scenario, heuristic, operators, options};
  return Builder(subject).run();
}

std::optional<Explanation> plan_again(const Subject& subject, const Explanation& explanation, const Scenario& changed,
                                      Target* target) {
  ExplainOptions options{.target = target, .timelines = false, .fixes = false, .runs = false};
  if (explanation.shown) options.onnx_runtime = subject.options.onnx_runtime;
  Result<Explanation> again = explain(changed, subject.heuristic, subject.operators, options);
  if (!again || !again->obstacle.empty()) return std::nullopt;
  // An application must still be able to fall back on the CPU.
  if (explanation.loads_on_cpu && !again->loads_on_cpu) return std::nullopt;
  return *std::move(again);
}

}  // namespace fakenpu::explainer
