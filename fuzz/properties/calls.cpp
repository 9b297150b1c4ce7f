#include <bit>

#include "fuzz/properties/properties.h"
#include "sim/base/enum_names.h"
#include "sim/base/id_table.h"

// The properties that read the sequence of driver calls.
namespace fakenpu {
namespace {

Judgement trace_matches(const Records& records, const Trace& trace, std::span<const Call> calls) {
  std::size_t next = 0;
  for (const Event& event : trace) {
    if (event.kind == EventKind::retry || event.kind == EventKind::fallback) {
      if (event.cause.empty()) return broken("trace", "the trace has a {} with no cause", name_of(event.kind));
      continue;
    }
    if (next == calls.size())
      return broken("trace", "the trace has a call to {} that no device got", name_of(event.kind));
    const Call& call = calls[next++];
    if (name_of(event.kind) != name_of(call.phase) || event.device != call.device || event.status != call.status) {
      return broken("trace", "the trace misreports a call to {} on \"{}\"", name_of(call.phase),
                    records.device(call.device).name);
    }
  }
  if (next < calls.size())
    return broken("trace", "the trace lacks a call to {} on \"{}\"", name_of(calls[next].phase),
                  records.device(calls[next].device).name);
  return std::nullopt;
}

Judgement compiles_once(const Evidence& evidence) {
  const Records& records = *evidence.records;
  SmallVector<bool, 64> compiled(records.plan.steps.size() * (records.host.index() + 1));
  const auto check = [&](std::span<const Call> calls) -> Judgement {
    for (const Call& call : calls) {
      if (call.phase != Phase::compile) continue;
      const StepId step = records.step_of(call);
      const std::string& device = records.device(call.device).name;
      if (!step) return broken("unplanned compile", "\"{}\" compiled nodes that are no step of the plan", device);
      bool& seen = compiled[call.device.index() * records.plan.steps.size() + step.index()];
      if (seen) return broken("compiled twice", "{} was compiled twice on \"{}\"", records.describe_step(step), device);
      seen = true;
    }
    return std::nullopt;
  };

  if (auto finding = check(records.prepare_calls())) return finding;
  int runs_that_planned = 0;
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    if (evidence.truths[run].goes_to_host) {
      runs_that_planned += std::ranges::contains(records.run_calls(run), Phase::compile, &Call::phase) ? 1 : 0;
    } else if (auto finding = check(records.run_calls(run))) {
      return finding;
    }
  }
  if (runs_that_planned > 1)
    return broken("compiled twice", "the model was compiled anew for each run outside the bounds");
  return std::nullopt;
}

// How often the reference ran the step's first node.
std::size_t times_due(const Records& records, const Reference& reference, StepId step) {
  const ValueIds& outputs = records.program.model.nodes[records.plan.steps[step].nodes[0]].outputs;
  const ValueId value = records.original(*std::ranges::find_if(outputs, [](ValueId output) { return bool(output); }));
  // A copy is due as often as its original, which lies in the same graph.
  return (reference.values[value] ? 1 : 0) +
         std::ranges::count(reference.earlier_values, value, &std::pair<ValueId, Tensor>::first);
}

Judgement executes_as_due(const Evidence& evidence, std::size_t run) {
  const Records& records = *evidence.records;
  const Reference& reference = evidence.truths[run].reference;
  // Each retry at least doubles a buffer.
  const std::size_t retries_per_output = std::bit_width(evidence.scenario.options.max_tensor_bytes) + 1;
  IdTable<StepId, std::size_t> successes(records.plan.steps.size());
  std::size_t retries = 0;
  const Call* previous = nullptr;
  for (const Call& call : records.run_calls(run)) {
    const StepId step = records.step_of(call);
    if (call.phase != Phase::execute || !step) continue;
    const bool repeats = previous != nullptr && previous->compiled_by == call.compiled_by;
    retries = repeats && previous->status == DriverStatus::too_small ? retries + 1 : 0;
    if (retries > retries_per_output * records.plan.steps[step].outputs.size()) {
      return broken("retries", "run {}: {} was retried {} times", run + 1, records.describe_step(step), retries);
    }
    if (call.status == DriverStatus::ok && call.fault != FaultKind::bad_reply) ++successes[step];
    previous = &call;
  }
  if (!reference.failures.empty() || std::ranges::contains(reference.random, true)) return std::nullopt;
  for (const StepId step : successes.ids()) {
    if (successes[step] == 0 || successes[step] <= times_due(records, reference, step)) continue;
    return broken("executed again", "run {}: {} was executed {} times, but is due {}", run + 1,
                  records.describe_step(step), successes[step], times_due(records, reference, step));
  }
  return std::nullopt;
}

// Per step of the main graph: how many values are written by then, and still to be read or returned.
IdTable<StepId, int> buffers_needed(const Records& records) {
  const Model& model = records.program.model;
  const std::vector<Stage>& stages = records.plan.stages[main_graph];
  IdTable<ValueId, bool> read_later(model.values.size());
  for (const ValueId output : model.main().outputs) read_later[output] = true;
  // An input of the model has no buffer of the runtime's.
  for (const ValueId input : model.main().inputs) read_later[input] = true;

  IdTable<StepId, int> needed(records.plan.steps.size(), INT32_MAX);
  int alive = static_cast<int>(std::ranges::count(read_later, true) - std::ssize(model.main().inputs));
  const auto read = [&](ValueId value) {
    if (value && !read_later[value] && !records.program.facts[value].constant) {
      read_later[value] = true;
      ++alive;
    }
  };
  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    if (stage->step) {
      std::ranges::for_each(records.plan.steps[stage->step].inputs, read);
      needed[stage->step] = alive;
      alive -= static_cast<int>(records.plan.steps[stage->step].outputs.size());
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

Judgement cpu_mode(const Evidence& evidence) {
  const Records& records = *evidence.records;
  for (const Call& call : records.calls) {
    if (records.is_usable(call.device)) continue;
    return broken(call.device == records.host ? "host" : "device", "\"{}\" is switched off, yet was called to {}",
                  records.device(call.device).name, name_of(call.phase));
  }
  return std::nullopt;
}

Judgement driver_contract(const Evidence& evidence) {
  const Records& records = *evidence.records;
  const std::vector<std::string>& breaches = records.internals.journal.breaches;
  if (!breaches.empty()) return broken(kind_of(breaches[0]), "{}", breaches[0]);
  if (auto finding = trace_matches(records, records.internals.prepare_trace, records.prepare_calls())) return finding;
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    if (auto finding = trace_matches(records, evidence.observation.runs[run].trace, records.run_calls(run)))
      return finding;
  }
  return std::nullopt;
}

Judgement bounded_work(const Evidence& evidence) {
  if (auto finding = compiles_once(evidence)) return finding;
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    if (!evidence.truths[run].runs_as_planned()) continue;
    if (auto finding = executes_as_due(evidence, run)) return finding;
  }
  return std::nullopt;
}

Judgement no_leak(const Evidence& evidence) {
  const Records& records = *evidence.records;
  if (const int alive = records.internals.journal.executables_alive; alive != 0) {
    return broken("executable", "{} compiled steps outlive the session", alive);
  }
  if (evidence.truths.empty()) return std::nullopt;
  const IdTable<StepId, int> needed = buffers_needed(records);
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    if (const int left = records.internals.runs[run].buffers_left; left != 0)
      return broken("buffer", "{} buffers outlive run {}", left, run + 1);
    if (!evidence.truths[run].runs_as_planned()) continue;
    for (const Call& call : records.run_calls(run)) {
      const StepId step = records.step_of(call);
      if (!step || call.buffers_alive <= needed[step]) continue;
      return broken("temporary", "run {}: {} buffers are held at {}, which needs {}", run + 1, call.buffers_alive,
                    records.describe_step(step), needed[step]);
    }
  }
  return std::nullopt;
}

}  // namespace fakenpu
