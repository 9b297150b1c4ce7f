#include "fuzz/properties/causes.h"
#include "fuzz/properties/properties.h"
#include "sim/base/id_table.h"

namespace fakenpu {
namespace {

// The step's own device must have had cause to fail and, where the order is ours, so must each before the new one.
Judgement moves_have_causes(const Evidence& evidence, const Causes& causes, std::optional<std::size_t> run) {
  const LogIndex& log = *evidence.log;
  for (const LogEntry& call : causes.entries()) {
    const StepId step = log.step_of(call);
    if (!step || !causes.own_device(step) || call.device == causes.own_device(step)) continue;
    const std::string when = run ? "run " + std::to_string(*run + 1) : "prepare";
    std::vector<DeviceId> order = log.fallbacks(step, causes.own_device(step));
    if (!std::ranges::contains(order, call.device)) {
      return broken("not allowed", "{}: {} moved to \"{}\", where it may not fall back", when, log.describe_step(step),
                    log.device(call.device).name);
    }
    if (evidence.traits.falls_back != Support::yes) order = {call.device};
    order.insert(order.begin(), causes.own_device(step));
    for (auto passed = order.begin(); *passed != call.device; ++passed) {
      if (causes.of(step, *passed).any()) continue;
      return broken(passed == order.begin() ? "no cause" : "skipped a device",
                    "{}: {} moved to \"{}\", though nothing was wrong with \"{}\"", when, log.describe_step(step),
                    log.device(call.device).name, log.device(*passed).name);
    }
  }
  return std::nullopt;
}

int steps_moved(const LogIndex& log, const Truth& truth, std::size_t run) {
  IdTable<StepId, bool> moved(log.steps.size());
  if (truth.goes_to_host) {
    for (const StepId step : moved.ids()) moved[step] = log.steps[step].compiled_on != log.host;
  } else {
    for (const LogEntry& call : log.of_run(run)) {
      const StepId step = log.step_of(call);
      if (step && call.kind == EntryKind::execute && call.device != log.steps[step].compiled_on) moved[step] = true;
    }
  }
  return static_cast<int>(std::ranges::count(moved, true));
}

}  // namespace

Judgement no_needless_fallback(const Evidence& evidence) {
  const LogIndex& log = *evidence.log;
  if (auto finding = moves_have_causes(evidence, Causes(evidence), {})) return finding;
  const bool can_count = evidence.traits.falls_back == Support::yes && !log.is_hosted;
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    const Truth& truth = evidence.truths[run];
    if (auto finding = truth.goes_to_host ? std::nullopt : moves_have_causes(evidence, Causes(evidence, run), run))
      return finding;
    const int reported = evidence.observation.runs[run].fallbacks;
    if (const int moved = steps_moved(log, truth, run); can_count && moved != reported)
      return broken("count", "run {} reports {} fallbacks, but {} steps moved", run + 1, reported, moved);
  }
  return std::nullopt;
}

}  // namespace fakenpu
