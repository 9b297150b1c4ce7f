#include "fuzz/campaign/campaign.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "fuzz/campaign/isolated.h"
#include "fuzz/campaign/messages.h"
#include "fuzz/campaign/search.h"
#include "fuzz/campaign/shrink_isolated.h"
#include "fuzz/targets/native.h"

namespace fakenpu {
namespace {

using testing::HasSubstr;

const BuiltinOperators builtins;

// The native target, with a hook before each scenario. To it, every crash is the known fault `crash_id`.
class HookedTarget final : public Target {
 public:
  using Hook = std::function<std::optional<Observation>(const Scenario&)>;

  HookedTarget(Hook hook, std::string crash_id) : hook_(std::move(hook)), crash_id_(std::move(crash_id)) {}

  std::string name() const override { return "hooked 1.0"; }
  Observation observe(const Scenario& scenario) override {
    std::optional<Observation> hooked = hook_(scenario);
    return hooked ? std::move(*hooked) : native_->observe(scenario);
  }
  std::string known_fault(const Scenario& /*scenario*/, const Finding& finding) const override {
    return finding.property == "no-crash" ? crash_id_ : "";
  }

 private:
  Hook hook_;
  std::string crash_id_;
  std::unique_ptr<Target> native_ = make_native_target(builtins);
};

Harness hooked(const HookedTarget::Hook& hook, const std::string& crash_id = "") {
  return {[=](TargetKind) { return std::make_unique<HookedTarget>(hook, crash_id); }, builtins, {.jobs = 1}};
}

std::optional<Observation> always_crash(const Scenario& /*scenario*/) { std::abort(); }

// Its kernel for Neg crashes.
class CrashingKernel final : public Operators {
 public:
  Result<> infer(const InferCall& call) const override { return builtins.infer(call); }
  Result<> compute(const ComputeCall& call) const override {
    if (call.node.is("Neg")) std::abort();
    return builtins.compute(call);
  }
};

const CampaignOptions small{.seed = 1, .cases = 10, .generator = {.nodes = CountRange{4, 6}, .ops = {"Neg", "Add"}}};

TEST(Messages, GeneratedScenariosArriveUnchanged) {
  for (std::uint64_t index = 0; index < 200; ++index) {
    const CheckRequest sent{generate(1, index, {}, builtins)};
    ASSERT_TRUE(decode<CheckRequest>(encode(sent)).scenario == sent.scenario) << "case " << index;
  }
}

TEST(Messages, ATruncatedOneIsRefused) {
  const std::string bytes = encode(WorkerReply(Skip{"a reason"}));
  EXPECT_THROW(decode<WorkerReply>(bytes.substr(0, bytes.size() - 1)), std::runtime_error);
}

TEST(Campaign, EveryShardChecksDeterminismOnOneCaseIn32) {
  int checked = 0;
  for (std::uint64_t index = 3; index < 1'024'000; index += 32) checked += options_of_case(index).deterministic ? 1 : 0;
  EXPECT_NEAR(checked, 1000, 50);
}

TEST(Campaign, CountsSkipsWithTheirReason) {
  const Tally tally = *run_campaign(small, hooked([](const Scenario&) { return Observation{.skipped = "too odd"}; }));
  EXPECT_EQ(tally.skipped, 10);
  EXPECT_THAT(tally.skip_reasons, testing::ElementsAre(testing::Pair("too odd", 10)));
  EXPECT_EQ(tally.target, "hooked 1.0");
}

TEST(Campaign, CountsKnownCrashesApartUnlessAsked) {
  CampaignOptions options = small;
  const Tally quiet = *run_campaign(options, hooked(always_crash, "old"));
  EXPECT_TRUE(quiet.discoveries.empty());
  EXPECT_EQ(quiet.known_faults.at("old"), 10);

  EXPECT_THAT(why_nothing_was_tested(options, quiet).value_or(""), HasSubstr("known fault"));

  options.known_faults = true;
  const Tally loud = *run_campaign(options, hooked(always_crash, "old"));
  ASSERT_EQ(loud.discoveries.size(), 1);
  EXPECT_EQ(loud.discoveries[0].finding.known_fault, "old");
}

TEST(Campaign, AKnownFaultIsCountedAndHidesNoOtherFinding) {
  const auto both = [](const Scenario&) {
    return Observation{.prepare_error = Error{Status::device_failed, "broken"},
                       .findings = {{"valid-plan", "old", "old", "old"}, {"no-leak", "new", "new"}}};
  };
  const Tally tally = *run_campaign(small, hooked(both));
  EXPECT_EQ(tally.known_faults.at("old"), 10);
  ASSERT_FALSE(tally.discoveries.empty());
  EXPECT_EQ(tally.discoveries[0].finding.property, "no-leak");
}

// The target's first real use is slow, as when a provider compiles shaders. It skips the warm-up.
TEST(Campaign, ASlowFirstUseOfADeviceIsNoHang) {
  const auto slow = [is_started = false](const Scenario& scenario) mutable -> std::optional<Observation> {
    if (scenario.model.nodes.size() == 1) return Observation{.skipped = "no Relu"};
    if (!std::exchange(is_started, true)) usleep(600'000);
    return std::nullopt;
  };
  Harness harness = hooked(slow);
  harness.workers.case_seconds = 0.2;
  const Tally tally = *run_campaign(small, harness);
  EXPECT_EQ(tally.cases, 10);
  EXPECT_TRUE(tally.discoveries.empty());
}

TEST(Campaign, KeepsACrashThatNeedsEarlierCases) {
  const auto eighth_time = [calls = 0](const Scenario&) mutable -> std::optional<Observation> {
    if (++calls == 8) std::abort();
    return std::nullopt;
  };
  const Tally tally = *run_campaign(small, hooked(eighth_time));
  ASSERT_EQ(tally.discoveries.size(), 1);
  EXPECT_FALSE(tally.discoveries[0].recurs);
  GeneratorOptions generator = small.generator;
  generator.traits = Traits{};  // the hooked target states none
  EXPECT_EQ(tally.discoveries[0].scenario->model,
            generate(small.seed, tally.discoveries[0].index, generator, builtins).model);
}

TEST(Campaign, ATargetThatCrashesAtItsStartIsAnError) {
  const Harness harness{[](TargetKind) -> Result<std::unique_ptr<Target>> { std::abort(); }, builtins};
  EXPECT_THAT(run_campaign(small, harness).error().message, HasSubstr("did not start"));
  EXPECT_THAT(IsolatedChecker(harness).check({}).error().message, HasSubstr("did not start"));
}

TEST(Campaign, GoesOnAfterACrashInTheGenerator) {
  const CrashingKernel operators;
  const Harness harness{[](TargetKind) { return make_native_target(builtins); }, operators};
  const Tally tally = *run_campaign(small, harness);
  EXPECT_EQ(tally.cases, 10);
  ASSERT_FALSE(tally.discoveries.empty());
  EXPECT_EQ(tally.discoveries[0].finding.property, "no-crash");
}

TEST(ShrinkIsolated, ShrinksACrashInAKernel) {
  const CrashingKernel operators;
  const Harness harness{[&](TargetKind) { return make_native_target(operators); }, operators};
  const Scenario failing = generate(1, 0, {.nodes = CountRange{8, 8}, .ops = {"Neg"}}, builtins);
  const Finding finding = IsolatedChecker(harness).check(failing)->verdict.findings.at(0);
  EXPECT_EQ(shrink_isolated(failing, finding, harness).shrunk.scenario.model.nodes.size(), 1);
}

TEST(IsolatedChecker, GivesUpAtItsDeadline) {
  IsolatedChecker checker(hooked([](const Scenario&) { return pause(), std::optional<Observation>(); }));
  const Scenario scenario = generate(1, 0, {.traits = Traits()}, builtins);
  EXPECT_EQ(checker.check(scenario, {}, seconds_now() + 0.05).error().status, Status::timeout);
}

}  // namespace
}  // namespace fakenpu
