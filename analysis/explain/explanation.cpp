#include "analysis/explain/explanation.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <unordered_map>

#include "analysis/explain/analysis.h"
#include "drivers_fake/fake_driver.h"
#include "sim/base/fail.h"
#include "sim/graph/walk.h"
#include "sim/partition/heuristics/builtin.h"
#include "support/process/clock.h"

namespace fakenpu::explainer {
namespace {

// CPU time, which a busy machine does not inflate. A user's heuristic may be another process, and goes by the clock.
double clock_seconds(const Scenario& scenario) {
  const bool built_in = std::ranges::contains(builtin_heuristic_names, scenario.heuristic);
  return built_in ? read_clock(CLOCK_THREAD_CPUTIME_ID) : seconds_now();
}

void append_placeable(const Program& program, const Claims& claims, GraphId graph, std::vector<NodeId>& nodes) {
  for (const NodeId node : program.model.graphs[graph].nodes) {
    nodes.push_back(node);
    if (!runs_in_runtime(program, claims, node)) continue;
    for (const GraphId body : bodies(program.model.nodes[node])) append_placeable(program, claims, body, nodes);
  }
}

class Builder {
 public:
  explicit Builder(const Subject& subject) : subject_(subject) {
    for (const Profile& profile : subject.scenario.devices) {
      made_.devices.push_back({profile.name, profile.kind != DeviceKind::cpu});
    }
    made_.devices.push_back({std::string(host_name)});
  }

  Result<Explanation> run(const ExplainOptions& options) && {
    plan();
    if (made_.planning->claims.answers.empty()) return std::move(made_);

    Observation seen = options.target != nullptr ? observe(*options.target, subject_.scenario) : Observation();
    if (seen.skipped) {
      return fail(Status::invalid_input, "{} cannot run this: {}", options.target->name(), *seen.skipped);
    }
    const bool foreign = options.target != nullptr && !seen.internals;
    // Unless an optimiser may have removed every node, an empty plan would pass every gate.
    if (foreign && !seen.prepare_error && seen.steps.empty() && !seen.log && !subject_.scenario.optimize &&
        !made_.planning->program.model.main().nodes.empty()) {
      return fail(Status::invalid_input, "{} reports no steps, so nothing shows what runs where",
                  options.target->name());
    }
    if (options.target != nullptr) adopt(seen, options.target->name());
    position_ = {made_.planning->program.model.nodes.size(), Explanation::none};
    if (foreign) {
      place_by_name(seen);
    } else {
      place_as_planned(seen.internals ? seen.internals->placement : IdVector<StepId, DeviceId>());
    }
    connect(made_);
    list_refusals();
    const std::vector<RootCause> causes =
        find_causes(made_.planning->program, made_.planning->claims, subject_.scenario.devices);
    for (const RootCause& cause : causes) add_cause(cause);
    if (options.fixes) made_.fixes = find_fixes(subject_, *made_.planning, causes, foreign ? options.target : nullptr);
    return std::move(made_);
  }

 private:
  void plan() {
    const Scenario& scenario = subject_.scenario;
    const auto planning = std::make_shared<Planning>();
    auto program = scenario.model_error
                       ? std::unexpected(*scenario.model_error)
                       : lower(scenario.model, scenario.options.bounds, subject_.folds(), subject_.operators);
    if (program) {
      planning->program = std::move(*program);
      PlanAttempt attempt = attempt_plan(subject_, planning->program, scenario.devices);
      planning->claims = std::move(attempt.claims);
      made_.partition_seconds = attempt.seconds;
      if (attempt.plan) {
        planning->plan = std::move(*attempt.plan);
      } else {
        planning->error = attempt.plan.error();
      }
    } else {
      planning->error = program.error();
    }
    made_.error = planning->error;
    made_.planning = planning;
  }

  void adopt(Observation& seen, std::string target_name) {
    made_.target = std::move(target_name);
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
  void place_by_name(const Observation& seen) {
    const Model& model = made_.planning->program.model;
    std::unordered_map<std::string_view, NodeId> named;
    for (const NodeId id : model.nodes.ids()) named.emplace(label(model, id), id);
    made_.folded = seen.folded;
    for (const PlacedStep& step : seen.steps) {
      const auto device = std::ranges::find(made_.devices, step.device, &Explanation::Device::name);
      const std::size_t position = device - made_.devices.begin();
      if (device == made_.devices.end()) made_.devices.push_back({step.device, true});
      start_step(position);
      for (const std::string& name : step.nodes) {
        if (const auto known = named.extract(name)) {
          add_to_step(node_position(known.mapped()));
        } else {
          made_.nodes.push_back({.name = name});
          add_to_step(made_.nodes.size() - 1);
        }
      }
    }
  }

  void list_refusals() {
    const auto& [error, program, claims, plan] = *made_.planning;
    for (const NodeId node : placeable_nodes(program, claims)) {
      for (const DeviceId device : claims.ranking) {
        if (const auto& refusal = claims.refusal(device, node)) {
          made_.refusals.push_back({node_position(node), device.index(), *refusal});
        }
      }
    }
  }

  void add_cause(const RootCause& root) {
    Explanation::Cause& cause = made_.causes.emplace_back(root.device.index(), root.rule, root.summary);
    for (const NodeId node : root.nodes) cause.nodes.push_back(node_position(node));
  }

  const Subject& subject_;
  Explanation made_;
  IdVector<NodeId, std::size_t> position_;
};

}  // namespace

PlanAttempt attempt_plan(const Subject& subject, const Program& program, std::span<const Profile> devices) {
  Journal journal;
  const FakeDevices fakes(devices, subject.operators, subject.scenario.options, journal);
  PlanAttempt attempt{.claims = ask_devices(program, fakes.drivers(), subject.scenario.options)};
  const double start = clock_seconds(subject.scenario);
  try {
    attempt.plan = make_plan(program, attempt.claims, fakes.drivers(), subject.heuristic);
  } catch (const std::exception& failure) {
    attempt.plan = fail(Status::invalid_plan, "the heuristic gave no answer: {}", failure.what());
  }
  attempt.seconds = clock_seconds(subject.scenario) - start;
  return attempt;
}

bool runs_in_runtime(const Program& program, const Claims& claims, NodeId node) {
  if (!program.model.nodes[node].is_control_flow()) return false;
  const auto best =
      std::ranges::find_if(claims.ranking, [&](DeviceId device) { return !claims.refusal(device, node); });
  return best == claims.ranking.end() || best->index() + 1 == claims.answers.size();
}

std::vector<NodeId> placeable_nodes(const Program& program, const Claims& claims) {
  std::vector<NodeId> nodes;
  append_placeable(program, claims, main_graph, nodes);
  return nodes;
}

double Explanation::offload_percent() const {
  std::size_t offloaded = 0;
  std::size_t all = 0;
  for (const Device& device : devices) {
    offloaded += device.accelerates ? device.nodes : 0;
    all += device.nodes;
  }
  return error ? 0 : percent(offloaded, all);
}

Result<Explanation> explain(const Scenario& scenario, const Heuristic& heuristic, const Operators& operators,
                            const ExplainOptions& options) {
  const Subject subject{scenario, heuristic, operators};
  return Builder(subject).run(options);
}

}  // namespace fakenpu::explainer
