#include "fuzz/properties/properties.h"

namespace fakenpu {
namespace {

bool log_fits(const Log& log, const Scenario& scenario, std::size_t runs) {
  const auto is_node = [&](NodeId node) { return node.index() < scenario.model.nodes.size() + log.added_nodes.size(); };
  if (log.ends.size() != runs + 1 || !std::ranges::is_sorted(log.ends) || log.ends.back() > log.entries.size())
    return false;
  const auto is_numbered_well = [&](const LogEntry& entry) {
    constexpr int steps_max = 1 << 24;
    const int step = entry.step.value_or(0);
    return 0 <= step && step < steps_max &&
           (entry.kind == EntryKind::release || entry.device.index() <= scenario.devices.size());
  };
  // A run that goes to the host CPU as a whole is planned afresh, and may number its copies of nodes differently.
  return std::ranges::all_of(log.entries, is_numbered_well) &&
         std::ranges::all_of(std::span(log.entries).first(log.ends[0]),
                             [&](const LogEntry& entry) { return std::ranges::all_of(entry.nodes, is_node); });
}

}  // namespace

Judgement valid_observation(const Scenario& scenario, const Observation& observation) {
  const auto is_no_failure = [](const std::optional<Error>& error) { return error && error->status == Status::ok; };
  if (is_no_failure(observation.prepare_error) ||
      std::ranges::any_of(observation.runs, is_no_failure, &RunResult::error))
    return broken("status", "the target reports an error with the status ok");
  const std::size_t due = observation.prepare_error ? 0 : scenario.runs.size();
  if (observation.runs.size() != due) {
    return broken("runs", "the target reports {} runs, expected {}: prepare is {}", observation.runs.size(), due,
                  describe(observation.prepare_error));
  }
  const std::size_t outputs = scenario.model.main().outputs.size();
  for (std::size_t run = 0; run < due; ++run) {
    const RunResult& result = observation.runs[run];
    if (!result.error && result.outputs.size() != outputs)
      return broken("outputs", "run {} gives {} outputs, expected {}", run + 1, result.outputs.size(), outputs);
  }
  if (observation.log && !log_fits(*observation.log, scenario, due))
    return broken("log", "the log does not fit the scenario: it must have its devices, and end prepare and each run");
  return std::nullopt;
}

}  // namespace fakenpu
