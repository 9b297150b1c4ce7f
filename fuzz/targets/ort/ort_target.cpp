#include "fuzz/targets/ort/ort_target.h"

#include <cerrno>
#include <deque>
#include <map>
#include <stdexcept>
#include <system_error>

#include "drivers_fake/profile/load.h"
#include "fuzz/targets/ort/audit.h"
#include "fuzz/targets/ort/known_faults.h"
#include "fuzz/targets/ort/marks.h"
#include "fuzz/targets/ort/steps.h"
#include "fuzz/targets/ort/tolerance.h"
#include "fuzz/targets/ort/triggers.h"
#include "sim/base/child.h"
#include "sim/base/fail.h"
#include "sim/onnx/runtime/ort_library.h"

namespace fakenpu {
namespace {

// A failure of the harness is no verdict on ONNX Runtime; it must not pass in silence either.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

Scenario smallest_scenario() {
  Scenario scenario;
  Model& model = scenario.model;
  const ValueId x = model.values.add({.name = "x", .dtype = DType::float32, .dims = std::vector<DeclaredDim>()});
  model.opsets = {{"", 21}};
  model.main() = {.name = "probe", .inputs = {x}, .outputs = {x}};
  return scenario;
}

class OrtTarget final : public Target {
 public:
  OrtTarget(const OrtLibrary& library, OrtHandle<OrtEnv> env, std::optional<Tolerance> tolerance)
      : name_("ort " + library.version), harness_(*library.api, std::move(env)), tolerance_(tolerance) {}

  Result<> use_fakes() {
    FAKENPU_LET(path, plugin_path());
    plugin_ = std::move(path);
    FAKENPU_TRY(harness_.fake_device(provider_name(0), plugin_));
    return {};
  }

  Result<> use_provider(const std::string& library, const KeyValues& options) {
    FAKENPU_LET(device, harness_.users_device(library));
    users_provider_ = {device, options};
    FAKENPU_LET(trial, harness_.attempt(smallest_scenario(), {.providers = {*users_provider_}}));
    if (!trial.creation.error) return {};
    return fail(Status::invalid_input, "{}: the provider does not start: {}", library, *trial.creation.error);
  }

  std::string name() const override { return name_; }

  Observation observe(const Scenario& scenario) override {
    const bool with_fakes = !users_provider_;
    if (auto reason = why_inexpressible(scenario, with_fakes)) return {.skipped = std::move(reason)};
    const std::vector<const Profile*> fakes = with_fakes ? devices_in_order(scenario) : std::vector<const Profile*>();
    const Trial trial =
        with_fakes ? attempt_with(fakes, scenario) : attempt_with({*users_provider_}, scenario, nullptr);

    std::map<bool, Trial> alone;
    const auto control = [&](bool optimize) -> const Trial& {
      if (!alone.contains(optimize)) alone[optimize] = must(harness_.attempt(scenario, {.optimize = optimize}));
      return alone[optimize];
    };
    const AuditCase judged{scenario, trial, fakes, with_fakes, control};
    Observation observation = audit(judged);
    if (observation.skipped) return observation;
    observation.marks = marks_of(judged);
    observation.steps = in_run_order(scenario.model, by_device(trial.assignment, fakes));
    observation.tolerance = tolerance_ ? *tolerance_ : stated_tolerance(scenario, with_fakes, observation.runs);
    for (Finding& finding : observation.findings) finding.known_fault = known_fault(scenario, finding);
    return observation;
  }

  std::string known_fault(const Scenario& scenario, const Finding& finding) const override {
    if (!users_provider_) {
      const std::string id = recognise_fault(name_, scenario, finding);
      return !id.empty() && finding.property == "no-crash" && crashes_with_one_memory(scenario) ? "" : id;
    }
    Scenario as_run = scenario;
    as_run.devices = {Profile{.device_memory = harness_.has_device_memory(users_provider_->device)}};
    as_run.options.cpu_devices = CpuDevices::allowed;
    return recognise_fault(name_, as_run, finding);
  }

 private:
  // A crash has no message to know it by, but the one listed fault that crashes needs a second device memory.
  bool crashes_with_one_memory(const Scenario& scenario) const {
    must(harness_.attempt(smallest_scenario(), {}));  // the first session is slow, so have it here and not twice
    const Scenario harmless = with_one_device_memory(scenario);
    const auto status = try_in_child([&] { attempt_with(devices_in_order(harmless), harmless); });
    if (!status) throw std::system_error(errno, std::generic_category(), "cannot start a process");
    return *status != 0;
  }

  Trial attempt_with(std::vector<ProviderUse> providers, const Scenario& scenario, const MemoryFile* trace) const {
    return must(
        harness_.attempt(scenario, {std::move(providers), scenario.options.host_cpu, scenario.optimize, trace}));
  }

  Trial attempt_with(const std::vector<const Profile*>& fakes, const Scenario& scenario) const {
    trace_.take();                                  // what a child left there
    constexpr std::size_t option_bytes_max = 8192;  // ONNX Runtime's limit
    std::deque<MemoryFile> long_profiles;
    std::vector<ProviderUse> providers;
    for (std::size_t i = 0; i < fakes.size(); ++i) {
      providers.push_back({must(harness_.fake_device(provider_name(i), plugin_)), plugin_options(scenario)});
      const std::string profile = to_yaml(*fakes[i]);
      providers.back().options.emplace_back(
          "profile", profile.size() < option_bytes_max ? profile : long_profiles.emplace_back(profile).path());
      providers.back().options.emplace_back("trace", trace_.path());
    }
    return attempt_with(std::move(providers), scenario, &trace_);
  }

  static std::vector<PlacedStep> by_device(std::vector<PlacedStep> parts, const std::vector<const Profile*>& fakes) {
    std::map<std::string, std::string_view> device_of{{std::string(cpu_provider), host_name}};
    for (std::size_t i = 0; i < fakes.size(); ++i) device_of[provider_name(i)] = fakes[i]->name;
    for (PlacedStep& part : parts) {
      if (const auto found = device_of.find(part.device); found != device_of.end()) part.device = found->second;
    }
    return parts;
  }

  std::string name_;
  OrtHarness harness_;
  std::optional<Tolerance> tolerance_;
  std::string plugin_;
  MemoryFile trace_;
  std::optional<ProviderUse> users_provider_;
};

}  // namespace

Result<std::unique_ptr<Target>> make_ort_target(const OrtTargetOptions& options) {
  FAKENPU_LET(library, load_ort_library(options.library));
  FAKENPU_LET(env, make_ort_env(*library.api));
  auto target = std::make_unique<OrtTarget>(library, std::move(env), options.tolerance);
  FAKENPU_TRY(options.provider_library.empty()
                  ? target->use_fakes()
                  : target->use_provider(options.provider_library, options.provider_options));
  return target;
}

}  // namespace fakenpu
