#include "fuzz/campaign/watchdog.h"

#include <dirent.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <utility>

#include "sim/base/files.h"
#include "support/process/clock.h"

namespace fakenpu {
namespace {

constexpr double seconds_by_default = 8;
constexpr double megabytes_by_default = 4096;
constexpr double megabyte = 1 << 20;

struct GroupUsage {
  double cpu_seconds = 0;
  std::uint64_t bytes = 0;
  bool wants_to_run = false;
};

// `stat` is /proc/PID/stat, as in proc_pid_stat(5).
void add_if_in_group(const std::string& stat, int group, GroupUsage& usage) {
  char state = 0;
  int its_group = 0;
  double user = 0, system = 0, children_user = 0, children_system = 0;
  unsigned long pages = 0;
  const int read = std::sscanf(stat.c_str() + stat.rfind(')') + 1,
                               " %c %*s %d %*s %*s %*s %*s %*s %*s %*s %*s %lf %lf %lf %lf %*s %*s %*s %*s %*s %*s %lu",
                               &state, &its_group, &user, &system, &children_user, &children_system, &pages);
  if (read != 7 || its_group != group) return;
  usage.cpu_seconds += (user + system + children_user + children_system) / static_cast<double>(sysconf(_SC_CLK_TCK));
  usage.bytes += pages * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  usage.wants_to_run |= state == 'R' || state == 'D';
}

GroupUsage usage_of(int group) {
  GroupUsage usage;
  DIR* processes = opendir("/proc");
  if (processes == nullptr) return usage;
  while (const dirent* entry = readdir(processes)) {
    if (std::isdigit(entry->d_name[0]) == 0 || getpgid(std::atoi(entry->d_name)) != group) continue;
    const Result<std::string> stat = read_file(fmt::format("/proc/{}/stat", entry->d_name), 4096);
    if (stat) add_if_in_group(*stat, group, usage);
  }
  closedir(processes);
  return usage;
}

}  // namespace

CaseLimits limits_for(std::size_t nodes, std::size_t bytes, const WorkerOptions& options) {
  // A generated case is less than one unit. The input image of a real network alone is 60.
  const std::size_t whole_units = nodes / 200 + bytes / 10'000;
  const double units = std::min(static_cast<double>(whole_units), 1800.0);
  const double megabytes = options.case_megabytes.value_or(megabytes_by_default + 200 * units);
  return {.seconds = options.case_seconds.value_or(seconds_by_default),
          .free_seconds = options.case_seconds ? 0 : 2 * units,
          .bytes = static_cast<std::uint64_t>(megabytes * megabyte)};
}

CaseLimits limits_for(const Scenario& scenario, const WorkerOptions& options) {
  std::size_t bytes = 0;
  for (const Value& value : scenario.model.values) bytes += value.initializer.size() * sizeof(float);
  for (const Run& run : scenario.runs) {
    for (const Input& input : run.inputs) bytes += input.tensor.size() * sizeof(float);
  }
  return limits_for(scenario.model.nodes.size(), bytes, options);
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

Watchdog::Watchdog(int group) : group_(group), looked_at_(seconds_now()) {}

std::optional<Finding> Watchdog::look(const CaseLimits& limits) {
  constexpr double period = 0.025;
  const double now = seconds_now();
  if (now - looked_at_ < period) return std::nullopt;
  // A long gap means that we were stopped or busy, and the worker may have been waiting for us.
  const double passed = std::min(now - std::exchange(looked_at_, now), 10 * period);

  const GroupUsage usage = usage_of(group_);
  const double computed = std::clamp(usage.cpu_seconds - cpu_seconds_.value_or(usage.cpu_seconds), 0.0, passed);
  cpu_seconds_ = usage.cpu_seconds;
  busy_seconds_ += computed;
  // A little of all waiting counts, so that a call that is stuck in a kernel driver ends too.
  idle_seconds_ += (passed - computed) * (usage.wants_to_run ? 0.02 : 1);

  if (usage.bytes > limits.bytes) {
    return crash(memory_rule,
                 fmt::format("the case took more than {} MB of memory (--case-memory)", limits.bytes >> 20));
  }
  if (idle_seconds_ + std::max(0.0, busy_seconds_ - limits.free_seconds) < limits.seconds) return std::nullopt;
  return hang(limits.seconds);
}

}  // namespace fakenpu
