#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "fuzz/campaign/harness.h"
#include "fuzz/generate/generator.h"
#include "fuzz/targets/options.h"
#include "scenarios/format/scenario.h"

// Groups of flags that several commands share. `declare` adds a group to a command's usage.
namespace fakenpu {

inline constexpr std::string_view external_heuristic_name = "external";

// --heuristic, --heuristic-cmd
struct HeuristicFlags {
  std::string name;
  std::string command;

  void declare(Usage& usage);
  // The name that the flags ask for, "external" for a command. Nothing if neither is given.
  Result<std::optional<std::string>> chosen(const Context& context) const;
  // Puts that one in the scenario. An error if the scenario names a user's heuristic that is not the one at hand.
  Result<> apply(Scenario& scenario, const Context& context) const;
  // The user's own heuristics and the external one, whose process starts on its first use.
  std::vector<NamedHeuristic> users(const Context& context, std::optional<double> answer_seconds = {}) const;
  // A built-in, or one of `users`, for use outside a worker. It may throw HeuristicFailure.
  Result<Heuristic> find(const std::string& heuristic_name, const Context& context) const;
};

// The flags that choose and set up the target, and those of the heuristic
struct TargetFlags {
  std::optional<TargetKind> kind;
  std::string runtime_library;
  std::string provider_library;
  std::string builtin_provider;
  std::vector<std::string> provider_options;  // KEY=VALUE
  bool optimize = false;
  std::optional<Tolerance> tolerance;
  bool known_faults = false;  // report them as findings
  HeuristicFlags heuristic;
  std::string command;  // a user's adapter
  std::string python;
  std::string partitioner;

  void declare(Usage& usage);
  // `--target`, or the target that another flag implies.
  Result<std::optional<TargetKind>> chosen() const;
  // Puts the target, `--optimize` and the heuristic in the scenario, and says how to check it then.
  Result<CheckOptions> apply(Scenario& scenario, const Context& context) const;
  // The target on which a scenario that names `own` runs. Installs what a target that a flag chose needs.
  Result<TargetKind> target_for(TargetKind own, const Context& context) const;
  // An error that names a flag which was given, and which none of these targets heeds.
  Result<> check_heeded(std::span<const TargetKind> targets) const;
  Result<> check_heeded(TargetKind target) const { return check_heeded({&target, 1}); }
  // An error if the scenario is about a provider or a target that is not at hand.
  Result<> check_subject(const Scenario& scenario, const Context& context) const;
  // Whether a provider takes the place of the fake devices.
  bool has_provider() const { return !provider_library.empty() || !builtin_provider.empty(); }
  // For a scenario's `provider`.
  std::string provider_name() const {
    return builtin_provider + provider_library.substr(provider_library.rfind('/') + 1);
  }
  TargetOptions options() const;
  // Loads nothing until it is called. This object and the context must outlive it.
  TargetFactory factory(const Context& context) const;
  // The flags that a replay needs and a scenario file cannot hold, quoted for a shell, each after a space.
  std::string replay_flags() const;
};

// --device, --bounds, --no-host-cpu, --cpu-devices
struct DeviceFlags {
  std::vector<std::string> devices;
  std::optional<std::string> bounds;
  bool no_host_cpu = false;
  std::optional<CpuDevices> cpu_devices;

  void declare(Usage& usage);
  Result<std::vector<Profile>> profiles() const;
  // For a command that checks no values, and would so pass a device that corrupts them.
  Result<> refuse_corruption(std::string_view command) const;
  // Each flag that was given replaces what the scenario says.
  Result<> apply(Scenario& scenario) const;
  // All but the bounds, which belong to a model.
  Result<> apply(GeneratorOptions& options) const;
};

// --seed, --cases, --time, --nodes, --device-count, --ops
struct GeneratorFlags {
  std::uint64_t seed = 0;  // `declare` picks one, for when the flag is absent
  std::optional<std::uint64_t> cases;
  std::optional<double> time;
  GeneratorOptions options;

  void declare(Usage& usage);
  // `--time`, or 10 s if neither limit is given.
  std::optional<double> seconds() const;
};

// --jobs, --case-timeout, --case-memory
void declare_worker_flags(Usage& usage, WorkerOptions& options);

}  // namespace fakenpu
