#include <algorithm>
#include <ctime>
#include <exception>
#include <set>
#include <utility>

#include "analysis/explain/analysis.h"
#include "analysis/rewrite/editor.h"
#include "analysis/rewrite/rewriter.h"
#include "drivers_fake/fake_driver.h"
#include "sim/base/fail.h"
#include "sim/graph/walk.h"
#include "sim/graph/work.h"
#include "sim/partition/heuristics/builtin.h"
#include "sim/partition/ordering.h"
#include "support/process/clock.h"

namespace fakenpu::explainer {
namespace {

using NodeNames = std::set<std::string, std::less<>>;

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

// Each node goes into the earliest layer of its round that comes after all that it reads. Odd layers are of the second.
std::vector<Group> in_layers(const Problem& problem, Group group, const NodeNames& second_round) {
  std::ranges::sort(group.nodes);
  std::map<int, std::size_t> layer_of;
  std::vector<Group> layers;
  for (const int node : group.nodes) {
    std::size_t layer = 0;
    for (const int pred : problem.nodes[node].preds) {
      if (const auto found = layer_of.find(pred); found != layer_of.end()) layer = std::max(layer, found->second);
    }
    if ((layer % 2 == 1) != second_round.contains(problem.nodes[node].name)) ++layer;
    layer_of[node] = layer;
    layers.resize(std::max(layers.size(), layer + 1), {.device = group.device});
    layers[layer].nodes.push_back(node);
  }
  std::erase_if(layers, [](const Group& layer) { return layer.nodes.empty(); });
  return layers;
}

Heuristic in_two_rounds(const Heuristic& heuristic, NodeNames second_round) {
  return [&heuristic, second_round = std::move(second_round)](const Problem& problem) {
    Grouping grouping = heuristic(problem);
    if (!order_groups(problem, grouping.groups)) return grouping;  // the planner will say why
    for (Group& group : std::exchange(grouping.groups, {})) {
      if (problem.has_host_cpu && group.device + 1 == std::ssize(problem.devices)) {
        grouping.groups.push_back(std::move(group));
      } else {
        grouping.groups.append_range(in_layers(problem, std::move(group), second_round));
      }
    }
    return grouping;
  };
}

std::optional<Expansion> expand(const Subject& subject, const View& view, const Claims& claims) {
  if (view.without_kernel.empty()) return std::nullopt;
  const std::set<NodeId> asked(claims.nodes.begin(), claims.nodes.end());
  const DeviceId host(claims.answers.size() - 1);
  rewrite::Editor editor(view.shown->model);
  Expansion expansion;
  NodeNames names;
  for (const NodeId node : view.without_kernel) {
    const auto claims_it = [&](DeviceId device) { return device != host && !claims.refusal(device, node); };
    if (!asked.contains(node) || std::ranges::any_of(claims.ranking, claims_it)) continue;
    const std::optional<Model> body = rewrite::function_body(view.planning->program, node);
    if (!body) continue;
    for (const NodeId part : expansion.parts[node] = editor.replace(node, *body))
      names.insert(editor.model().nodes[part].name);
  }
  if (names.empty()) return std::nullopt;
  expansion.scenario = *view.shown;
  expansion.scenario.model = std::move(editor).finish();
  auto program = lower(expansion.scenario.model, view.shown->options.bounds, /*fold=*/false, subject.operators);
  if (!program) return std::nullopt;
  expansion.program = std::move(*program);
  expansion.first_claims = claims;
  expansion.heuristic = in_two_rounds(subject.heuristic, std::move(names));
  return expansion;
}

}  // namespace

PlanAttempt attempt_plan(const Subject& subject, const View& view, std::span<const Profile> devices) {
  Journal journal;
  const Options& options = subject.scenario.options;
  const FakeDevices fakes(devices, subject.operators, options, journal);
  PlanAttempt attempt{.claims = ask_devices(view.planning->program, fakes.drivers(), options)};
  attempt.expansion = expand(subject, view, attempt.claims);
  if (attempt.expansion) attempt.claims = ask_devices(attempt.expansion->program, fakes.drivers(), options);
  const double start = clock_seconds(subject.scenario);
  try {
    attempt.plan = make_plan(attempt.program(view), attempt.claims, fakes.drivers(),
                             attempt.expansion ? attempt.expansion->heuristic : subject.heuristic);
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

Figures figures_of(const Program& program, const Plan& plan, std::span<const Profile> devices) {
  Figures figures;
  for (const Step& step : plan.steps) {
    double work = 0;
    for (const NodeId node : step.nodes) work += work_of(program.model, program.facts, node);
    double bytes = 0;
    for (const auto* values : {&step.inputs, &step.outputs}) {
      for (const ValueId value : *values) bytes += nominal_bytes(program.facts[value]);
    }
    const Profile* device = step.device.index() < devices.size() ? &devices[step.device.index()] : nullptr;
    figures.add_step(device != nullptr && device->kind != DeviceKind::cpu, device != nullptr ? device->cost : host_cost,
                     step.nodes.size(), work, bytes);
  }
  return figures;
}

}  // namespace fakenpu::explainer
