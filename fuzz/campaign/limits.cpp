#include "fuzz/campaign/limits.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace fakenpu {
namespace {

constexpr double seconds_by_default = 8;
constexpr double megabytes_by_default = 4096;
constexpr double megabyte = 1 << 20;

Finding finding_without_output(const process::Failure& failure) {
  switch (failure.ending) {
    case process::Ending::exit:
      return crash("exit", fmt::format("the process exited with status {}", failure.number));
    case process::Ending::timeout:
      return hang(failure.limits.seconds);
    case process::Ending::out_of_memory:
      return crash(memory_rule,
                   fmt::format("the case took more than {} MB of memory (--case-memory)", failure.limits.bytes >> 20));
    case process::Ending::signal:
      break;
  }
  const std::string cause = fmt::format("signal {} ({})", failure.number, strsignal(failure.number));
  return crash(cause, "the process died of " + cause);
}

// A generous estimate of the time that the scenario's own faults ask for. A check may repeat a session several times.
double seconds_asleep(const Scenario& scenario) {
  const std::size_t calls = (scenario.model.nodes.size() + 1) * (scenario.runs.size() + 1);
  double seconds = 0;
  for (const Profile& device : scenario.devices) {
    for (const Fault& fault : device.faults)
      seconds += fault.seconds * (fault.call || fault.once ? 1 : static_cast<double>(calls));
  }
  return 4 * seconds * (scenario.earlier_sessions + 1);
}

}  // namespace

process::Limits limits_for(std::size_t nodes, std::size_t bytes, const WorkerOptions& options) {
  // A generated case is less than one unit. The input image of a real network alone is 60.
  const std::size_t whole_units = nodes / 200 + bytes / 10'000;
  const double units = std::min(static_cast<double>(whole_units), 1800.0);
  const double megabytes = options.case_megabytes.value_or(megabytes_by_default + 200 * units);
  return {.seconds = options.case_seconds.value_or(seconds_by_default),
          .free_seconds = options.case_seconds ? 0 : 2 * units,
          .bytes = static_cast<std::uint64_t>(megabytes * megabyte)};
}

process::Limits limits_for(const Scenario& scenario, const WorkerOptions& options) {
  std::size_t bytes = 0;
  for (const Value& value : scenario.model.values) bytes += value.initializer.size() * sizeof(float);
  for (const Run& run : scenario.runs) {
    for (const Input& input : run.inputs) bytes += input.tensor.size() * sizeof(float);
  }
  process::Limits limits = limits_for(scenario.model.nodes.size(), bytes, options);
  if (!options.case_seconds) limits.seconds += seconds_asleep(scenario);
  return limits;
}

double brief_wait(double slowest_seconds) { return std::max(0.15, 3 * slowest_seconds); }

Finding crash(std::string_view rule, std::string message) {
  return {.property = std::string(crash_property), .message = std::move(message), .rule = std::string(rule)};
}

Finding hang(double limit_seconds) {
  return {.property = std::string(hang_property),
          .message = fmt::format("no answer within {:g} s (--case-timeout)", limit_seconds),
          .rule = "timeout"};
}

Finding finding_of(const process::Failure& failure) {
  Finding finding = finding_without_output(failure);
  if (!failure.output.empty()) finding.message += "; its last output:\n" + failure.output;
  return finding;
}

}  // namespace fakenpu
