#include "fuzz/targets/native.h"

#include <fmt/format.h>

#include <algorithm>

#include "drivers_fake/fake_driver.h"
#include "fuzz/targets/sessions.h"
#include "sim/partition/heuristics/builtin.h"
#include "support/process/turns.h"

namespace fakenpu {
namespace {

// The answer may be nonsense, so each position is checked.
std::string describe_group(const Problem& problem, const Group& group) {
  const auto name_at = [](const auto& items, int i) {
    return i >= 0 && i < std::ssize(items) ? std::string(items[i].name) : fmt::format("#{}", i);
  };
  std::string line = name_at(problem.devices, group.device) + ":";
  for (const int& node : group.nodes) line += (&node == group.nodes.data() ? " " : ", ") + name_at(problem.nodes, node);
  return line;
}

Heuristic recording(const Heuristic& heuristic, std::vector<std::string>& lines) {
  return [&heuristic, &lines](const Problem& problem) {
    Grouping grouping;
    try {
      grouping = heuristic(problem);
    } catch (const HeuristicFailure&) {
      throw;
    } catch (const std::exception& exception) {
      throw HeuristicFailure({"no-crash", fmt::format("the heuristic threw: {}", exception.what()), "exception"});
    }
    for (const Group& group : grouping.groups) lines.push_back(describe_group(problem, group));
    return grouping;
  };
}

void describe_plan(const Prepared& prepared, const Drivers& drivers, Observation& observation) {
  const Program& program = prepared.planning->program;
  for (const NodeId node : program.folded) observation.folded.emplace_back(label(program.model, node));
  observation.steps.reserve(prepared.placement.size());
  for (const StepId step : prepared.placement.ids()) {
    PlacedStep& placed = observation.steps.emplace_back(drivers[prepared.placement[step]]->info().name);
    const std::vector<NodeId>& nodes = prepared.planning->plan.steps[step].nodes;
    placed.nodes.reserve(nodes.size());
    for (const NodeId node : nodes) placed.nodes.emplace_back(label(program.model, node));
  }
}

RunResult run_once(Session& session, const Run& run, const Options& options, Journal& callers_memory) {
  RunRequest request;
  request.inputs.reserve(run.inputs.size());
  for (const Input& input : run.inputs) request.inputs.push_back({input.name, input.tensor});
  for (const auto& [name, capacity] : run.output_capacity) {
    const std::size_t fillable = std::max(options.max_tensor_bytes, limits::tensor_bytes);
    request.output_buffers.push_back({name, callers_memory.allocate(std::min(capacity, fillable))});
  }
  RunResult result = session.run(request);
  // With copies in their place, any buffer that is still alive is one that the runtime kept.
  for (Tensor& output : result.outputs) output = output.clone();
  return result;
}

void log_leak(Journal& journal, int count, std::string_view what) {
  if (count != 0) journal.record({.kind = EntryKind::release, .cause = fmt::format("{} {}", count, what)});
}

class NativeTarget final : public Target {
 public:
  NativeTarget(const Operators& operators, std::vector<NamedHeuristic> heuristics,
               std::optional<SubstituteDriver> substitute)
      : operators_(operators), heuristics_(std::move(heuristics)), substitute_(std::move(substitute)) {}

  std::string name() const override { return "native"; }
  const Traits& traits() const override { return native_traits(); }

  Observation observe(const Scenario& scenario) override {
    const auto history = std::make_shared<DeviceHistory>();
    return observe_last_session(scenario, [&] { return observe_session(scenario, history); });
  }

 private:
  Observation observe_session(const Scenario& scenario, std::shared_ptr<DeviceHistory> history) const {
    Observation observation;
    const auto own = std::ranges::find(heuristics_, scenario.heuristic, &NamedHeuristic::name);
    auto heuristic = own != heuristics_.end() ? recording(own->heuristic, observation.grouping)
                                              : builtin_heuristic(scenario.heuristic);
    if (!heuristic) {
      return {.skipped = fmt::format("it needs the heuristic \"{}\", which is not built in and was not given",
                                     scenario.heuristic)};
    }
    try {
      Journal journal;
      journal.history = std::move(history);
      journal.during_call = process::end_turn;
      prepare_and_run(scenario, std::move(*heuristic), journal, observation);
      log_leak(journal, journal.executables_alive, "compiled steps outlive the session");
      observation.log = std::move(journal.log);
    } catch (const HeuristicFailure& failure) {
      return {.prepare_error = Error{Status::invalid_plan, failure.what()}, .findings = {failure.finding}};
    }
    return observation;
  }

  void prepare_and_run(const Scenario& scenario, Heuristic heuristic, Journal& journal,
                       Observation& observation) const {
    journal.log.entries.reserve(32);
    Journal callers_memory;  // apart, so that the caller's buffers do not count as the runtime's
    FakeDevices devices(scenario.devices, operators_, scenario.options, journal);
    for (std::size_t i = 0; substitute_ && i < scenario.devices.size(); ++i) {
      if (scenario.devices[i].name != substitute_->device) continue;
      devices.replace(DeviceId(i), make_recorded_driver(substitute_->make(), DeviceId(i), journal));
      observation.tolerance = substitute_->tolerance;
    }

    const auto allocate = [&journal](std::size_t size) { return journal.allocate(size); };
    Prepared prepared =
        prepare(scenario.model, {devices.drivers(), &operators_, std::move(heuristic), scenario.options, allocate});
    describe_plan(prepared, devices.drivers(), observation);
    observation.internals =
        std::make_unique<Internals>(prepared.planning, std::move(prepared.placement), std::move(prepared.trace));
    const Model& planned = prepared.planning->program.model;
    for (std::size_t copy = scenario.model.nodes.size(); copy < planned.nodes.size(); ++copy)
      journal.log.added_nodes.emplace_back(std::string(label(planned, NodeId(copy))),
                                           qualified_op(planned.nodes[NodeId(copy)]));
    journal.end_phase();
    if (!prepared.session) {
      observation.prepare_error = prepared.session.error();
      return;
    }
    observation.runs.resize(scenario.runs.size());
    int under_way = 0;
    const auto run = [&](std::size_t i) {
      ++under_way;
      observation.runs[i] = run_once(**prepared.session, scenario.runs[i], scenario.options, callers_memory);
      if (--under_way == 0)
        log_leak(journal, journal.buffers_alive + callers_memory.buffers_alive, "buffers outlive a run");
    };
    perform_runs(scenario.runs, {run}, journal.log, observation);
  }

  const Operators& operators_;
  std::vector<NamedHeuristic> heuristics_;
  std::optional<SubstituteDriver> substitute_;
};

}  // namespace

std::unique_ptr<Target> make_native_target(const Operators& operators, std::vector<NamedHeuristic> heuristics,
                                           std::optional<SubstituteDriver> substitute) {
  return std::make_unique<NativeTarget>(operators, std::move(heuristics), std::move(substitute));
}

}  // namespace fakenpu
