#include <algorithm>
#include <optional>
#include <utility>

#include "fuzz/properties/properties.h"
#include "scenarios/format/overlaps.h"
#include "sim/base/enum_names.h"
#include "sim/base/id_table.h"

// Holds our own runtime's trace and its use of memory against the log.
namespace fakenpu::planner {
namespace {

Judgement trace_matches(const LogIndex& log, const Trace& trace, LogIndex::Entries entries) {
  auto call = std::ranges::find_if(entries, &LogEntry::is_call);
  const Event* before = nullptr;
  for (const Event& event : trace) {
    const Event* previous = std::exchange(before, &event);
    if (event.kind == EventKind::retry || event.kind == EventKind::fallback) {
      if (event.cause.empty()) return broken("trace", "the trace has a {} with no cause", name_of(event.kind));
      continue;
    }
    // Only a retry or a fallback leads from a failed call to another about the same step.
    if (previous != nullptr && previous->step && previous->step == event.step && previous->kind <= EventKind::execute &&
        previous->status != DriverStatus::ok) {
      return broken("trace", "the trace lacks the retry or fallback before a call to {}", name_of(event.kind));
    }
    if (call == entries.end())
      return broken("trace", "the trace has a call to {} that no device got", name_of(event.kind));
    if (name_of(event.kind) != name_of(call->kind) || event.device != call->device || event.status != call->reply ||
        (event.step && event.step != log.step_of(*call)))
      return broken("trace", "the trace misreports a call to {} on \"{}\"", name_of(call->kind),
                    log.device(call->device).name);
    call = std::ranges::find_if(call + 1, entries.end(), &LogEntry::is_call);
  }
  if (call == entries.end()) return std::nullopt;
  return broken("trace", "the trace lacks a call to {} on \"{}\"", name_of(call->kind), log.device(call->device).name);
}

// Per step of the main graph: how many values are written by then, and still to be read or returned.
IdTable<StepId, int> buffers_needed(const Planning& planning) {
  const Model& model = planning.program.model;
  const std::vector<Stage>& stages = planning.plan.stages[main_graph];
  IdTable<ValueId, bool> read_later(model.values.size());
  for (const ValueId output : model.main().outputs) read_later[output] = true;
  // An input of the model has no buffer of the runtime's.
  for (const ValueId input : model.main().inputs) read_later[input] = true;

  IdTable<StepId, int> needed(planning.plan.steps.size(), INT32_MAX);
  int alive = static_cast<int>(std::ranges::count(read_later, true) - std::ssize(model.main().inputs));
  const auto read = [&](ValueId value) {
    if (value && !read_later[value] && !planning.program.facts[value].constant) {
      read_later[value] = true;
      ++alive;
    }
  };
  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    if (stage->step) {
      std::ranges::for_each(planning.plan.steps[stage->step].inputs, read);
      needed[stage->step] = alive;
      alive -= static_cast<int>(planning.plan.steps[stage->step].outputs.size());
    } else {
      const Node& node = model.nodes[stage->steered];
      std::ranges::for_each(node.inputs, read);
      std::ranges::for_each(node.captures, read);
      alive -= static_cast<int>(
          std::ranges::count_if(node.outputs, [&](ValueId value) { return value && read_later[value]; }));
    }
  }
  return needed;
}

// Whether the runtime can know enough of the size: from the bound, or from the last run of the step.
bool is_foreseeable(const Evidence& evidence, ValueId value, std::size_t run, std::optional<std::size_t> last_run) {
  constexpr std::size_t guessed_bytes_max = std::size_t{64} << 20;
  const Facts& facts = evidence.planning->program.facts[value];
  const auto bound = facts.largest_shape().and_then([&](const Shape& shape) { return byte_size(facts.dtype, shape); });
  if (bound && *bound <= std::min(guessed_bytes_max, evidence.tensor_bytes_max())) return true;
  const ValueId original = evidence.original(value);
  const Reference& now = evidence.truths[run].reference;
  if (!last_run || now.random[original] || !now.values[original]) return false;
  const Tensor& last = evidence.truths[*last_run].reference.values[original];
  return last && now.values[original].bytes().size() <= std::min(last.bytes().size(), evidence.tensor_bytes_max());
}

}  // namespace

Judgement retries_are_needed(const Evidence& evidence) {
  const LogIndex& log = *evidence.log;
  const Scenario& scenario = evidence.scenario;
  if (std::ranges::any_of(scenario.runs, &Run::concurrent)) return std::nullopt;
  IdVector<StepId, std::optional<std::size_t>> last_run(log.steps.size());
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    if (!evidence.truths[run].runs_as_planned()) continue;
    const LogEntry* previous = nullptr;
    for (const LogEntry& call : log.of_run(run)) {
      const StepId step = log.step_of(call);
      if (!step || call.kind != EntryKind::execute) continue;
      const auto is_short = [](const LogEntry* entry) {
        return entry != nullptr && entry->reply == DriverStatus::too_small && !entry->fault;
      };
      const bool was_told =
          is_short(previous) && previous->device == call.device && previous->step == call.step &&
          (call.device == log.host || scenario.devices[call.device.index()].shape_reports == ShapeReports::exact);
      const auto is_foreseen = [&](ValueId value) { return is_foreseeable(evidence, value, run, last_run[step]); };
      if (is_short(&call) && (was_told || (scenario.runs[run].output_capacity.empty() &&
                                           std::ranges::all_of(log.steps[step].outputs, is_foreseen)))) {
        return broken("needless retry", "run {}: a buffer of {} is too small, though its size was known", run + 1,
                      log.describe_step(step));
      }
      // A step in a body has another size in each turn.
      if (call.succeeded() && evidence.planning->plan.steps[step].graph == main_graph) last_run[step] = run;
      previous = &call;
    }
  }
  return std::nullopt;
}

Judgement trace_matches_log(const Evidence& evidence) {
  const LogIndex& log = *evidence.log;
  if (auto finding = trace_matches(log, evidence.observation.internals->prepare_trace, log.of_prepare()))
    return finding;
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    if (auto finding = trace_matches(log, evidence.observation.runs[run].trace, log.of_run(run))) return finding;
  }
  return std::nullopt;
}

Judgement frees_temporaries(const Evidence& evidence) {
  if (evidence.truths.empty()) return std::nullopt;
  const LogIndex& log = *evidence.log;
  const IdTable<StepId, int> needed = buffers_needed(*evidence.planning);
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    // The count of buffers is that of all runs together.
    if (!evidence.truths[run].runs_as_planned() || group_of(evidence.scenario.runs, run).size() > 1) continue;
    for (const LogEntry& call : log.of_run(run)) {
      const StepId step = log.step_of(call);
      if (!step || call.buffers_alive <= needed[step]) continue;
      return broken("temporary", "run {}: {} buffers are held at {}, which needs {}", run + 1, call.buffers_alive,
                    log.describe_step(step), needed[step]);
    }
  }
  return std::nullopt;
}

}  // namespace fakenpu::planner
