#include "fuzz/targets/ort/ort_target.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <stdexcept>

#include "drivers_fake/profile/load.h"
#include "fuzz/targets/installed.h"
#include "fuzz/targets/ort/known_faults.h"
#include "fuzz/targets/ort/steps.h"
#include "fuzz/targets/ort/trial.h"
#include "fuzz/targets/ort/webgpu.h"
#include "fuzz/targets/sessions.h"
#include "sim/base/fail.h"
#include "sim/onnx/runtime/ort_library.h"
#include "sim/partition/heuristics/builtin.h"

namespace fakenpu {
namespace {

// A failure of the harness is no verdict on ONNX Runtime; it must not pass in silence either.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

// To a fault that strikes once per process, each observation must look like a new process.
std::string new_fault_scope() {
  static std::atomic<std::uint64_t> scopes = 0;
  return "observation " + std::to_string(++scopes);
}

Scenario smallest_scenario() {
  Scenario scenario;
  Model& model = scenario.model;
  const ValueId x = model.values.add({.name = "x", .dtype = DType::float32, .dims = std::vector<DeclaredDim>()});
  model.opsets = {{"", 21}};
  model.main() = {.name = "probe", .inputs = {x}, .outputs = {x}};
  return scenario;
}

class OrtTarget final : public Target, public ListsFaults {
 public:
  OrtTarget(const OrtLibrary& library, OrtHandle<OrtEnv> env)
      : name_("ort " + library.version), harness_(*library.api, std::move(env)) {}

  Result<> use_fakes() {
    FAKENPU_LET(path, plugin_path());
    plugin_ = std::move(path);
    FAKENPU_TRY(harness_.fake_device(provider_name(0), plugin_));
    return {};
  }

  Result<> use_library(const std::string& library, const KeyValues& options) {
    FAKENPU_LET(device, harness_.users_device(library));
    return use_provider({device, options}, library);
  }

  Result<> use_builtin(const std::string& provider, const KeyValues& options, std::string_view version) {
    if (short_provider_name(provider) == short_provider_name(cpu_provider))
      return fail(Status::invalid_input, "{}: the CPU runs what a provider leaves; name another provider", provider);
    if (short_provider_name(provider) == "webgpu") fault_list_.faults.append_range(webgpu_faults(version));
    return use_provider({harness_.builtin_device(provider), options, provider}, provider);
  }

  Result<> use_provider(const ProviderUse& provider, const std::string& given_as) {
    users_provider_ = provider;
    traits_.rounding = Rounding::float16;
    traits_.bounds = BoundsCheck::unstated;
    traits_.fake_devices = Support::no;
    traits_.device_memory = false;
    traits_.changes_layout = false;
    FAKENPU_LET(seen, harness_.observe(smallest_scenario(), {.providers = {*users_provider_}}));
    // A provider may announce its memory only when its first session is created.
    // One that lists no device cannot be asked, and so is suspected of having some.
    fault_list_.users_device =
        Profile{.device_memory = provider.device == nullptr || harness_.device_memory(provider.device) != nullptr};
    fault_list_.users_device->layout = Layout::nhwc;  // no provider can be asked that
    if (!seen.prepare_error) return {};
    return fail(Status::invalid_input, "{}: the provider does not start: {}", given_as, seen.prepare_error->message);
  }

  std::string name() const override { return name_; }
  const Traits& traits() const override { return traits_; }
  Observation observe(const Scenario& scenario) override { return run(scenario, {}); }
  Observation observe_with(const Scenario& scenario, const Experiment& experiment) override {
    return run(scenario, experiment);
  }

  std::string kind_of_failure(const Error& error) const override {
    const std::string& message = error.message;
    for (const char* phrase : {"not acyclic", "Conflicting with a registered kernel", "Missing Input", "Shape mismatch",
                               "is not a graph input, initializer, or output of a previous node",
                               "Could not find OrtValue", "ShapeInferenceError", "Type Error"}) {
      if (message.contains(phrase)) return phrase;
    }
    // A failed assertion begins with the path of its source file.
    const std::size_t end = std::min(message.find(".cc:"), message.find(".h:"));
    if (end == std::string::npos) return Target::kind_of_failure(error);
    const std::size_t start = message.find_last_of("/ ", end) + 1;
    return message.substr(start, end - start);
  }

  const FaultList& fault_list() const override { return fault_list_; }

 private:
  Observation run(const Scenario& scenario, const Experiment& experiment) const {
    SessionSetup setup{.host_cpu = scenario.options.host_cpu || experiment.without_devices,
                       .optimize = scenario.optimize,
                       .disabled_optimizers = experiment.switched_off};
    std::deque<MemoryFile> long_profiles;
    if (users_provider_ && !experiment.without_devices) {
      setup.providers = {*users_provider_};
      avoid_faulty_kernels(scenario, experiment, setup);
    }
    if (!users_provider_ && !experiment.without_devices) {
      if (auto obstacle = obstacle_to_fakes(scenario)) return {.skipped = std::move(obstacle)};
      add_fakes(scenario, setup, long_profiles);
    }
    Observation seen = observe_last_session(scenario, [&] { return must(harness_.observe(scenario, setup)); });
    for (PlacedStep& part : seen.steps) {
      const auto fake = setup.device_of_provider.find(part.device);
      if (fake != setup.device_of_provider.end()) {
        part.device = scenario.devices[fake->second.index()].name;
      } else if (part.device == cpu_provider) {
        part.device = host_name;
      }
    }
    const bool may_move_transposes =
        !seen.prepare_error &&
        (users_provider_ || std::ranges::contains(scenario.devices, Layout::nhwc, &Profile::layout));
    seen.changed_layout =
        restore_names(seen.steps) || (may_move_transposes && shows_transposer(scenario.model, seen.steps));
    const bool joins_all = users_provider_ && registers_kernels(scenario, setup, seen.steps);
    seen.steps = in_run_order(scenario.model, std::move(seen.steps), joins_all);
    return seen;
  }

  void avoid_faulty_kernels(const Scenario& scenario, const Experiment& experiment, SessionSetup& setup) const {
    const std::vector<std::string> nodes = nodes_with_webgpu_triggers(experiment.switched_off, scenario);
    if (nodes.empty()) return;
    const Observation unchanged =
        must(harness_.observe({.model = scenario.model, .optimize = scenario.optimize}, setup));
    keep_off_webgpu(nodes, unchanged.steps, setup.providers[0].options);
  }

  // ONNX Runtime reports a node with a kernel as it does a fused group of one. Only the second needs a compile.
  bool registers_kernels(const Scenario& scenario, SessionSetup setup, const std::vector<PlacedStep>& parts) const {
    const auto is_offloaded = [](const PlacedStep& part) { return part.device != host_name; };
    const auto is_group = [](const PlacedStep& part) { return part.nodes.size() > 1; };
    if (std::ranges::count_if(parts, is_offloaded) < 2 || std::ranges::any_of(parts, is_group)) return false;
    if (!registers_kernels_) {
      setup.may_compile = false;
      registers_kernels_ = !must(harness_.observe({.model = scenario.model}, setup)).prepare_error;
    }
    return *registers_kernels_;
  }

  static std::optional<std::string> obstacle_to_fakes(const Scenario& scenario) {
    if (scenario.options.bounds.size() >= option_bytes_max)
      return "the bounds are too long for an option of a provider";
    if (builtin_heuristic(scenario.heuristic)) return std::nullopt;
    return "the plugin has only the built-in heuristics, not \"" + scenario.heuristic + '"';
  }

  void add_fakes(const Scenario& scenario, SessionSetup& setup, std::deque<MemoryFile>& long_profiles) const {
    trace_.take();  // what a child left there
    setup.trace = &trace_;
    for (const Profile* fake : devices_in_order(scenario)) {
      const std::string name = provider_name(setup.providers.size());
      const std::string profile = to_yaml(*fake);
      KeyValues options = plugin_options(scenario);
      options.emplace_back("profile",
                           profile.size() < option_bytes_max ? profile : long_profiles.emplace_back(profile).path());
      options.emplace_back("trace", trace_.path());
      if (std::ranges::any_of(fake->faults, &Fault::once)) options.emplace_back("fault_scope", new_fault_scope());
      setup.providers.push_back({must(harness_.fake_device(name, plugin_)), std::move(options)});
      setup.device_of_provider[name] = DeviceId(static_cast<std::size_t>(fake - scenario.devices.data()));
    }
  }

  std::string name_;
  FaultList fault_list_{known_faults(name_)};
  OrtHarness harness_;
  Traits traits_ = ort_traits();
  std::string plugin_;
  MemoryFile trace_;
  std::optional<ProviderUse> users_provider_;
  mutable std::optional<bool> registers_kernels_;  // learned when it first matters
};

}  // namespace

Traits ort_traits() {
  using enum Support;
  return {.rounding = Rounding::float32,
          .bounds = BoundsCheck::by_devices,
          .ssd_operators = no,
          .fake_devices = yes,
          .cpu_switches = yes,
          .falls_back = no,
          .caller_buffers = no,
          .limits = no,
          .exact_statuses = true,
          .device_memory = true,
          .optimises = true,
          .saves_models = true,
          .binds_io = true,
          .changes_layout = true,
          .orders_steps = false,
          .steers_on_cpu = true,
          .has_cpu_gaps = true,
          .concurrent_runs = true,
          .earlier_sessions = true,
          .step_rules = yes,
          .half_devices = yes,
          .contrib_operators = true};
}

Result<std::unique_ptr<Target>> make_ort_target(const TargetOptions& options) {
  FAKENPU_LET(library, load_ort_library(options.library));
  FAKENPU_LET(env, make_ort_env(*library.api));
  auto target = std::make_unique<OrtTarget>(library, std::move(env));
  if (!options.builtin_provider.empty()) {
    FAKENPU_TRY(target->use_builtin(options.builtin_provider, options.provider_options, library.version));
  } else if (!options.provider_library.empty()) {
    FAKENPU_TRY(target->use_library(options.provider_library, options.provider_options));
  } else {
    FAKENPU_TRY(target->use_fakes());
  }
  return target;
}

}  // namespace fakenpu
