#include "fuzz/properties/properties.h"
#include "scenarios/format/overlaps.h"
#include "sim/base/enum_names.h"
#include "sim/base/id_table.h"

// Holds our own runtime's trace and its use of memory against the log.
namespace fakenpu::planner {
namespace {

Judgement trace_matches(const LogIndex& log, const Trace& trace, LogIndex::Entries entries) {
  auto call = std::ranges::find_if(entries, &LogEntry::is_call);
  for (const Event& event : trace) {
    if (event.kind == EventKind::retry || event.kind == EventKind::fallback) {
      if (event.cause.empty()) return broken("trace", "the trace has a {} with no cause", name_of(event.kind));
      continue;
    }
    if (call == entries.end())
      return broken("trace", "the trace has a call to {} that no device got", name_of(event.kind));
    if (name_of(event.kind) != name_of(call->kind) || event.device != call->device || event.status != call->reply)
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

}  // namespace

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
