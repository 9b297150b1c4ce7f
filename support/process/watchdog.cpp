#include "support/process/watchdog.h"

#include <dirent.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <string_view>
#include <utility>

#include "sim/base/files.h"
#include "support/process/clock.h"

namespace fakenpu::process {
namespace {

constexpr double period = 0.025;
constexpr double fastest_bytes_per_second = 20e9;

struct GroupUsage {
  double cpu_seconds = 0;
  std::uint64_t bytes = 0;
  bool is_runnable = false;
};

// The first thread of a process may sleep while another, such as a software GPU's, waits for a core.
bool has_runnable_thread(std::string_view process) {
  DIR* threads = opendir(fmt::format("/proc/{}/task", process).c_str());
  if (threads == nullptr) return false;
  bool is_runnable = false;
  for (const dirent* entry = readdir(threads); entry != nullptr && !is_runnable; entry = readdir(threads)) {
    if (std::isdigit(entry->d_name[0]) == 0) continue;
    const Result<std::string> stat = read_file(fmt::format("/proc/{}/task/{}/stat", process, entry->d_name), 4096);
    const std::string_view state = stat ? std::string_view(*stat).substr(stat->rfind(')') + 1) : "";
    is_runnable = state.starts_with(" R") || state.starts_with(" D");
  }
  closedir(threads);
  return is_runnable;
}

// `stat` is /proc/PID/stat, as in proc_pid_stat(5).
void add_if_in_group(const std::string& stat, int group, GroupUsage& usage) {
  int its_group = 0;
  double user = 0, system = 0, children_user = 0, children_system = 0;
  unsigned long pages = 0;
  const int read =
      std::sscanf(stat.c_str() + stat.rfind(')') + 1,
                  " %*c %*s %d %*s %*s %*s %*s %*s %*s %*s %*s %lf %lf %lf %lf %*s %*s %*s %*s %*s %*s %lu", &its_group,
                  &user, &system, &children_user, &children_system, &pages);
  if (read != 6 || its_group != group) return;
  usage.cpu_seconds += (user + system + children_user + children_system) / static_cast<double>(sysconf(_SC_CLK_TCK));
  usage.bytes += pages * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  usage.is_runnable = usage.is_runnable || has_runnable_thread(std::string_view(stat).substr(0, stat.find(' ')));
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

Watchdog::Watchdog(int group)
    : group_(group), looked_at_(seconds_now()), memory_read_at_(looked_at_), memory_period_(period) {}

bool Watchdog::is_out_of_memory(std::uint64_t bytes_max) {
  const double now = seconds_now();
  if (now - memory_read_at_ < memory_period_) return false;
  memory_read_at_ = now;
  const std::uint64_t before = std::exchange(bytes_, usage_of(group_).bytes);
  if (bytes_ > bytes_max) return true;
  const double seconds_to_fill = static_cast<double>(bytes_max - bytes_) / fastest_bytes_per_second;
  memory_period_ = std::clamp(bytes_ > before ? seconds_to_fill : 2 * memory_period_, 0.001, period);
  return false;
}

std::optional<Ending> Watchdog::look(const Limits& limits) {
  if (is_out_of_memory(limits.bytes)) return Ending::out_of_memory;
  const double now = seconds_now();
  if (now - looked_at_ < period) return std::nullopt;
  // A long gap means that we were stopped or busy, and the worker may have been waiting for us.
  const double passed = std::min(now - std::exchange(looked_at_, now), 10 * period);

  const GroupUsage usage = usage_of(group_);
  const double computed = std::clamp(usage.cpu_seconds - cpu_seconds_.value_or(usage.cpu_seconds), 0.0, passed);
  cpu_seconds_ = usage.cpu_seconds;
  busy_seconds_ += computed;
  // Waiting for a core or a disk counts for 2%, so that a call that is stuck in a kernel driver times out too.
  idle_seconds_ += (passed - computed) * (usage.is_runnable ? 0.02 : 1);

  if (idle_seconds_ + std::max(0.0, busy_seconds_ - limits.free_seconds) < limits.seconds) return std::nullopt;
  return Ending::timeout;
}

}  // namespace fakenpu::process
