#include <bit>

#include "fuzz/properties/properties.h"
#include "sim/base/enum_names.h"
#include "sim/base/id_table.h"
#include "sim/passes/scopes.h"

// The properties that read the sequence of driver calls.
namespace fakenpu {
namespace {

Judgement compiles_once(const Evidence& evidence) {
  const LogIndex& log = *evidence.log;
  SmallVector<int, 64> compiles(log.steps.size() * (log.host.index() + 1));
  // Each reset of a device takes its steps away.
  const auto resets = [](LogIndex::Entries entries, DeviceId device) {
    return std::ranges::count_if(
        entries, [&](const LogEntry& call) { return call.device == device && call.reply == DriverStatus::reset; });
  };
  const auto check = [&](LogIndex::Entries entries, LogIndex::Entries so_far) -> Judgement {
    for (const LogEntry& call : entries) {
      if (call.kind != EntryKind::compile) continue;
      const StepId step = log.step_of(call);
      const std::string& device = log.device(call.device).name;
      if (!step && log.knows_all_steps)
        return broken("unplanned compile", "\"{}\" compiled nodes that are no step of the plan", device);
      const int before = step ? compiles[call.device.index() * log.steps.size() + step.index()]++ : 0;
      if (before > 0 && before > resets(so_far, call.device))
        return broken("compiled twice", "{} was compiled twice on \"{}\"", log.describe_step(step), device);
    }
    return std::nullopt;
  };

  if (auto finding = check(log.of_prepare(), {})) return finding;
  int runs_that_planned = 0;
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    if (evidence.truths[run].goes_to_host) {
      runs_that_planned += std::ranges::contains(log.of_run(run), EntryKind::compile, &LogEntry::kind) ? 1 : 0;
    } else if (auto finding = check(log.of_run(run), log.up_to(run))) {
      return finding;
    }
  }
  if (runs_that_planned > 1)
    return broken("compiled twice", "the model was compiled anew for each run outside the bounds");
  return std::nullopt;
}

// How often the reference ran the step, if it has any of its nodes.
std::optional<std::size_t> times_due(const Evidence& evidence, const Reference& reference, const LoggedStep& step) {
  const auto node = std::ranges::find_if(step.nodes, [&](NodeId id) { return evidence.log->is_original(id); });
  if (node == step.nodes.end()) return std::nullopt;
  const ValueIds& outputs = evidence.scenario.model.nodes[*node].outputs;
  const ValueId value = *std::ranges::find_if(outputs, [](ValueId output) { return bool(output); });
  return (reference.values[value] ? 1 : 0) +
         std::ranges::count(reference.earlier_values, value, &std::pair<ValueId, Tensor>::first);
}

// The reference leaves the body of a Scan to a kernel, and so does not count its turns.
bool is_inside_kernel(const Evidence& evidence, const LoggedStep& step) {
  const std::vector<NodeId> steered = planned_nodes(evidence.scenario.model);
  return std::ranges::none_of(step.nodes, [&](NodeId node) { return std::ranges::contains(steered, node); });
}

Judgement executes_as_due(const Evidence& evidence, std::size_t run) {
  const LogIndex& log = *evidence.log;
  const Reference& reference = evidence.truths[run].reference;
  // Each retry at least doubles a buffer.
  const std::size_t retries_per_output = std::bit_width(evidence.tensor_bytes_max()) + 1;
  IdTable<StepId, std::size_t> successes(log.steps.size());
  std::size_t retries = 0;
  const LogEntry* previous = nullptr;
  for (const LogEntry& call : log.of_run(run)) {
    const StepId step = log.step_of(call);
    if (call.kind != EntryKind::execute || !step) continue;
    const bool repeats = previous != nullptr && previous->device == call.device && previous->step == call.step;
    retries = repeats && previous->reply == DriverStatus::too_small ? retries + 1 : 0;
    if (retries > retries_per_output * log.steps[step].outputs.size())
      return broken("retries", "run {}: {} was retried {} times", run + 1, log.describe_step(step), retries);
    if (call.succeeded()) ++successes[step];
    previous = &call;
  }
  if (!reference.failures.empty() || std::ranges::contains(reference.random, true) || evidence.is_rewritten())
    return std::nullopt;
  for (const StepId step : successes.ids()) {
    const auto due = successes[step] > 0 ? times_due(evidence, reference, log.steps[step]) : std::nullopt;
    if (!due || successes[step] <= *due || is_inside_kernel(evidence, log.steps[step])) continue;
    return broken("executed again", "run {}: {} was executed {} times, but is due {}", run + 1, log.describe_step(step),
                  successes[step], *due);
  }
  return std::nullopt;
}

// Only `cost` may leave a node that the cheapest device claims.
Judgement claims_are_grouped(const Evidence& evidence, const LogEntry& query) {
  const Scenario& scenario = evidence.scenario;
  const DeviceInfo& device = evidence.log->device(query.device);
  std::size_t grouped = 0;
  for (const std::vector<NodeId>& group : query.groups) grouped += group.size();
  const bool must_take = !scenario.options.host_cpu || (scenario.heuristic != "cost" && device.cost.compute <= 1);
  if (!must_take || grouped >= query.nodes.size()) return std::nullopt;
  return broken("left behind", "\"{}\" claims {} nodes, but its steps hold only {}", device.name, query.nodes.size(),
                grouped);
}

// Only the second query shows a device that its nodes are now channels last.
Judgement layouts_are_heeded(const Evidence& evidence) {
  if (!evidence.traits.changes_layout || evidence.observation.prepare_error) return std::nullopt;
  const LogIndex::Entries entries = evidence.log->of_prepare();
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const LogEntry& first = entries[i];
    if (first.kind != EntryKind::query || first.after_layout || first.groups.empty()) continue;
    const Profile& device = evidence.scenario.devices[first.device.index()];
    const bool is_asked_again = i + 1 < entries.size() && entries[i + 1].after_layout;
    if (device.layout == Layout::nhwc && !is_asked_again)
      return broken("no second query", "\"{}\" wants channels last, but was asked only once", device.name);
  }
  return std::nullopt;
}

}  // namespace

Judgement calls_avoid_unusable_devices(const Evidence& evidence) {
  const LogIndex& log = *evidence.log;
  for (const LogEntry& call : log.entries) {
    if (!call.is_call() || is_usable(evidence.scenario, call.device)) continue;
    return broken(call.device == log.host ? "host" : "device", "\"{}\" is switched off, yet was called to {}",
                  log.device(call.device).name, name_of(call.kind));
  }
  return std::nullopt;
}

Judgement groups_are_taken(const Evidence& evidence) {
  const LogIndex& log = *evidence.log;
  if (evidence.observation.prepare_error || evidence.observation.dropped_claims) return std::nullopt;
  for (const LogEntry& entry : log.of_prepare()) {
    if (!log.is_hosted || entry.kind != EntryKind::query) continue;
    if (auto finding = claims_are_grouped(evidence, entry)) return finding;
  }
  for (const StepId step : log.steps.ids()) {
    if (log.steps[step].was_tried) continue;
    return broken("dropped group", "{} was meant for \"{}\", but never compiled", log.describe_step(step),
                  log.device(log.steps[step].planned).name);
  }
  return std::nullopt;
}

Judgement driver_contract(const Evidence& evidence) {
  const LogIndex& log = *evidence.log;
  const auto breach = std::ranges::find(log.entries, EntryKind::breach, &LogEntry::kind);
  if (breach == log.entries.end()) return layouts_are_heeded(evidence);
  return broken(kind_of(breach->cause), "{} (device \"{}\")", breach->cause, log.device(breach->device).name);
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
  const LogIndex& log = *evidence.log;
  IdTable<DeviceId, bool> is_alive(log.host.index() + 1);
  for (const LogEntry& entry : log.entries) {
    if (entry.kind == EntryKind::release && !entry.cause.empty()) return broken("left over", "{}", entry.cause);
    if (log.is_hosted && entry.device) is_alive[entry.device] = entry.kind != EntryKind::release;
  }
  for (const DeviceId device : is_alive.ids()) {
    if (is_alive[device])
      return broken("device", "\"{}\" or its allocator outlives the session", log.device(device).name);
  }
  return std::nullopt;
}

}  // namespace fakenpu
