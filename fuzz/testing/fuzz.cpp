#include "fuzz/testing/fuzz.h"

#include <algorithm>

#include "fuzz/campaign/campaign.h"
#include "fuzz/targets/registry/registry.h"
#include "scenarios/format/file.h"
#include "sim/base/text.h"
#include "sim/onnx/read/all_operators.h"

namespace fakenpu {
namespace {

// The shrinker edits profiles, but a real driver stays as it is. A scenario that says otherwise is none of its own.
class DriverTarget final : public Target {
 public:
  DriverTarget(const Operators& operators, Profile profile, SubstituteDriver driver)
      : profile_(std::move(profile)), native_(make_native_target(operators, {}, std::move(driver))) {}

  std::string name() const override { return native_->name(); }
  const Traits& traits() const override { return native_->traits(); }

  Observation observe(const Scenario& scenario) override {
    if (!std::ranges::contains(scenario.devices, profile_)) return {.skipped = "it does not have the driver's device"};
    return native_->observe(scenario);
  }

 private:
  Profile profile_;
  std::unique_ptr<Target> native_;
};

FuzzResult fuzz(const std::function<std::unique_ptr<Target>(const Operators&)>& make, TargetKind kind,
                FuzzOptions options) {
  GeneratorOptions& generator = options.generator;
  if (generator.target == TargetKind::native) generator.target = kind;
  // The user asks for the cases of another target.
  if (generator.target != kind && !generator.traits) generator.traits = target_entry(generator.target).traits();
  const auto operators = make_all_operators();
  const auto make_target = [&](TargetKind) -> Result<std::unique_ptr<Target>> { return make(*operators); };
  // One worker, since ctest runs tests side by side.
  const CampaignOptions campaign{
      .seed = options.seed, .cases = options.cases, .generator = generator, .fail_fast = true};
  Result<Tally> tally = run_campaign(campaign, {make_target, *operators, {.jobs = 1}});
  if (!tally) return {.error = tally.error().message};

  FuzzResult result{.cases = tally->cases - tally->skipped, .error = why_nothing_was_tested(campaign, *tally)};
  if (!tally->discoveries.empty()) {
    result.finding = std::move(tally->discoveries[0].finding);
    result.shrunk = std::move(tally->discoveries[0].scenario);
  }
  return result;
}

}  // namespace

FuzzResult::operator ::testing::AssertionResult() const {
  if (error) return ::testing::AssertionFailure() << printable_lines(*error);
  if (!finding) return ::testing::AssertionSuccess() << "every property held in " << cases << " cases";
  std::string text = finding->property + ": " + finding->message;
  if (shrunk) {
    const Result<std::string> file = to_yaml(*shrunk);
    text += "\n\n" + (file ? *file : file.error().message);
  }
  return ::testing::AssertionFailure() << printable_lines(text);
}

FuzzResult fuzz_heuristic(const std::string& name, const Heuristic& heuristic, FuzzOptions options) {
  options.generator.heuristic = name;
  return fuzz([&](const Operators& operators) { return make_native_target(operators, {{name, heuristic}}); },
              TargetKind::native, options);
}

FuzzResult fuzz_driver(const std::function<std::unique_ptr<Driver>()>& make, FuzzOptions options,
                       std::optional<Tolerance> tolerance) {
  Profile profile{make()->info()};
  profile.all_ops = true;
  options.generator.fixed_devices = {profile};
  const auto make_target = [&](const Operators& operators) {
    return std::make_unique<DriverTarget>(operators, profile, SubstituteDriver{profile.name, make, tolerance});
  };
  return fuzz(make_target, TargetKind::custom, options);
}

FuzzResult fuzz_target(const std::function<std::unique_ptr<Target>()>& make, const FuzzOptions& options) {
  return fuzz([&](const Operators&) { return make(); }, TargetKind::custom, options);
}

}  // namespace fakenpu
