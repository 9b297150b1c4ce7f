#include "cli/flags.h"

#include <sys/random.h>

#include <algorithm>
#include <limits>

#include "drivers_fake/profile/load.h"
#include "scenarios/format/seeded.h"
#include "sim/passes/bounds.h"
#include "sim/passes/inputs.h"

namespace fakenpu {
namespace {

constexpr double seconds_by_default = 10;
constexpr int generated_nodes_max = 100'000;
constexpr int generated_devices_max = 16;
constexpr int jobs_max = 1024;

// MIN..MAX, or one number for both.
Result<CountRange> read_range(std::string_view text, int least, int most) {
  const std::size_t dots = text.find("..");
  const std::string_view last = dots == std::string_view::npos ? text : text.substr(dots + 2);
  if (dots == std::string_view::npos && text.find_first_of("-,:", 1) != std::string_view::npos) {
    return fail(Status::invalid_input, "expected MIN..MAX, as in 1..5");
  }
  if (dots == 0 || last.empty()) return fail(Status::invalid_input, "expected MIN..MAX, with both ends");
  FAKENPU_LET(min, read_integer(text.substr(0, dots), least, most));
  FAKENPU_LET(max, read_integer(last, least, most));
  if (min > max) return fail(Status::invalid_input, "the minimum is above the maximum");
  return CountRange{static_cast<int>(min), static_cast<int>(max)};
}

Reader into_operators(std::vector<std::string>& ops) {
  return [&ops](std::string_view text) -> Result<> {
    const std::vector<std::string_view> known = generated_operators();
    if (text.find_first_not_of(", ") == std::string_view::npos) return fail(Status::invalid_input, "must not be empty");
    while (!text.empty()) {
      const std::string_view op = text.substr(0, text.find_first_of(", "));
      text.remove_prefix(std::min(op.size() + 1, text.size()));
      if (op.empty()) continue;
      if (const auto found = read_choice(op, known); !found) {
        return fail(Status::invalid_input, "cannot generate \"{}\": {}", op, found.error().message);
      }
      ops.emplace_back(op);
    }
    return {};
  };
}

Result<std::string> read_bounds(const std::string& text) {
  FAKENPU_TRY(parse_bounds(text));
  return text;
}

}  // namespace

void DeviceFlags::declare(Usage& usage) {
  usage.flags.append_range(
      std::vector<Flag>{{"--device", "NAME|FILE",
                         "A bundled profile or a profile file; repeat it, in order of priority", into(devices), true},
                        {"--bounds", "SPEC", "Bounds of the inputs, as in 'data[1,3,60,80..120]' or batch=1,seq=8..128",
                         into(bounds, read_bounds)},
                        {"--no-host-cpu", "", "Compute nothing on the host CPU", into(no_host_cpu)},
                        {"--cpu-devices", "MODE", "Devices of kind cpu: allowed, disabled or only",
                         into(cpu_devices, read_enum<CpuDevices>)}});
}

Result<std::vector<Profile>> DeviceFlags::profiles() const {
  std::vector<Profile> all;
  for (const std::string& device : devices) {
    FAKENPU_LET(profile, load_profile(device));
    if (std::ranges::contains(all, profile.name, &Profile::name)) {
      return fail(Status::invalid_input, "--device {}: repeated device name \"{}\"", device, profile.name);
    }
    all.push_back(std::move(profile));
  }
  return all;
}

Result<> DeviceFlags::refuse_corruption(std::string_view command) const {
  FAKENPU_LET(given, profiles());
  for (const Profile& device : given) {
    if (!std::ranges::contains(device.faults, FaultKind::corrupt, &Fault::kind)) continue;
    return fail(Status::invalid_input,
                "--device: the corrupt fault of \"{}\" has no effect in {}, which judges no results; `replay` and "
                "`fuzz --model` do",
                device.name, command);
  }
  return {};
}

Result<> DeviceFlags::apply(Scenario& scenario) const {
  FAKENPU_LET(given, profiles());
  if (!given.empty()) scenario.devices = std::move(given);
  if (no_host_cpu) scenario.options.host_cpu = false;
  if (cpu_devices) scenario.options.cpu_devices = *cpu_devices;
  if (bounds && !scenario.model_error) {
    Symbols symbols;
    if (const auto facts = input_facts(scenario.model, *bounds, symbols); !facts) {
      return fail(facts.error().status, "--bounds \"{}\": {}", *bounds, facts.error().message);
    }
    // A run that was made up to fit the old bounds must fit the new ones.
    const bool has_default_run =
        scenario.runs.size() == 1 && seeded_run(scenario.model, scenario.options.bounds) == scenario.runs[0];
    scenario.options.bounds = *bounds;
    if (has_default_run) scenario.runs[0] = seeded_run(scenario.model, *bounds).value_or(scenario.runs[0]);
  }
  return {};
}

Result<> DeviceFlags::apply(GeneratorOptions& options) const {
  FAKENPU_LET(given, profiles());
  options.fixed_devices = std::move(given);
  if (no_host_cpu) options.host_cpu = false;
  options.cpu_devices = cpu_devices;
  return {};
}

void GeneratorFlags::declare(Usage& usage) {
  // Short enough to retype, and exact in any reader of JSON.
  std::uint32_t picked = 0;
  getentropy(&picked, sizeof picked);
  seed = picked;

  const auto read_cases = [](std::string_view text) {
    return read_integer(text, 1, std::numeric_limits<std::int64_t>::max());
  };
  const auto read_nodes = [](std::string_view text) { return read_range(text, 1, generated_nodes_max); };
  const auto read_devices = [](std::string_view text) { return read_range(text, 0, generated_devices_max); };
  usage.flags.append_range(std::vector<Flag>{
      {"--seed", "N", "Decides every case (default: a random one, which is printed)", into(seed, read_count)},
      {"--cases", "N", "Stop after this many cases", into(cases, read_cases)},
      {"--time", "TIME", "Stop after this long, as in 30s or 5m (default: 10s, unless --cases is given)",
       into(time, read_seconds)},
      {"--nodes", "MIN..MAX", "Nodes in a generated model", into(options.nodes, read_nodes)},
      {"--device-count", "MIN..MAX", "Generated devices, the host CPU aside", into(options.devices, read_devices)},
      {"--ops", "OP,...", "Generate only these operators", into_operators(options.ops), true}});
}

std::optional<double> GeneratorFlags::seconds() const { return time || cases ? time : seconds_by_default; }

void declare_worker_flags(Usage& usage, WorkerOptions& options) {
  const auto read_jobs = [](std::string_view text) { return read_integer(text, 1, jobs_max); };
  const auto read_megabytes = [](std::string_view text) { return read_integer(text, 1, 1 << 30); };
  usage.flags.append_range(std::vector<Flag>{
      {"--jobs", "N", "Worker processes (default: one for each core)", into(options.jobs, read_jobs)},
      {"--case-timeout", "TIME", "A case that takes longer breaks no-hang (default: 8s, more for a large model)",
       into(options.case_seconds, read_seconds)},
      {"--start-timeout", "TIME", "Extra time for a provider or heuristic to start (default: 30s)",
       into(options.start_seconds, read_seconds)},
      {"--case-memory", "MB", "A case that takes more breaks no-crash (default: 4096, more for a large model)",
       into(options.case_megabytes, read_megabytes)}});
}

}  // namespace fakenpu
