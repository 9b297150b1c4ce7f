#include <gmock/gmock.h>

#include <algorithm>

#include "fuzz/testing/fuzz.h"
#include "sim/onnx/read/all_operators.h"

namespace fakenpu {
namespace {

using Spoil = std::function<void(Observation&)>;

// A user's runtime that reports statuses, outputs and steps, with a fault that `spoil` plants.
class SpoiltTarget final : public Target {
 public:
  SpoiltTarget(Spoil spoil, Traits stated, bool shows_log)
      : spoil_(std::move(spoil)), stated_(std::move(stated)), shows_log_(shows_log) {}

  std::string name() const override { return "own"; }
  const Traits& traits() const override { return stated_; }

  Observation observe(const Scenario& scenario) override {
    Observation seen = native_->observe(scenario);
    seen.internals.reset();
    if (!shows_log_) seen.log.reset();
    spoil_(seen);
    return seen;
  }

 private:
  std::unique_ptr<Operators> operators_ = make_all_operators();
  std::unique_ptr<Target> native_ = make_native_target(*operators_);
  Spoil spoil_;
  Traits stated_;
  bool shows_log_;
};

FuzzResult fuzz_spoilt(const Spoil& spoil, const Traits& stated = {}, bool shows_log = false) {
  return fuzz_target([&] { return std::make_unique<SpoiltTarget>(spoil, stated, shows_log); }, {.cases = 1500});
}

// With no traits, and with all of them, which brings cases that may rightly fail.
void expect_caught(const Spoil& spoil, const std::string& property) {
  for (const Traits& stated : {Traits(), native_traits()}) {
    const FuzzResult result = fuzz_spoilt(spoil, stated);
    ASSERT_TRUE(result.finding && result.shrunk) << result.error.value_or("no finding");
    EXPECT_EQ(result.finding->property, property) << result.finding->message;
    EXPECT_EQ(result.shrunk->target, TargetKind::custom);
  }
}

TEST(UsersTarget, ARightOnePassesWhateverItStatesAndShows) {
  for (const bool shows_log : {false, true}) {
    EXPECT_TRUE(fuzz_spoilt([](Observation&) {}, {}, shows_log));
    EXPECT_TRUE(fuzz_spoilt([](Observation&) {}, native_traits(), shows_log));
  }
}

TEST(UsersTarget, IsSilent) {
  expect_caught([](Observation& seen) { seen = {}; }, "valid-observation");
}

TEST(UsersTarget, NeverPrepares) {
  for (const Status status :
       {Status::compile_failed, Status::unsupported, Status::invalid_model, Status::limit_exceeded})
    expect_caught([=](Observation& seen) { seen = {.prepare_error = Error{status, "no"}}; }, "expected-status");
}

TEST(UsersTarget, FailsEveryRunOrOnlyALaterOne) {
  for (const std::size_t first : {0, 2}) {
    const auto fail_from_first = [=](Observation& seen) {
      for (std::size_t i = first; i < seen.runs.size(); ++i) seen.runs[i] = {Error{Status::limit_exceeded, "no"}};
    };
    expect_caught(fail_from_first, "expected-status");
  }
}

TEST(UsersTarget, DropsARun) {
  expect_caught([](Observation& seen) { seen.runs.resize(std::min<std::size_t>(seen.runs.size(), 1)); },
                "valid-observation");
}

TEST(UsersTarget, ReportsItsStepsReversedOrRepeated) {
  expect_caught([](Observation& seen) { std::ranges::reverse(seen.steps); }, "valid-plan");
  expect_caught([](Observation& seen) { seen.steps.append_range(std::vector(seen.steps)); }, "valid-plan");
}

}  // namespace
}  // namespace fakenpu
