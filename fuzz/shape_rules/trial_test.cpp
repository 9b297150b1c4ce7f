#include "fuzz/shape_rules/trial.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <string_view>

namespace fakenpu::shape_rules {
namespace {

using Tamper = std::function<Result<>(const InferCall&, Result<>)>;

class TamperedRules final : public Operators {
 public:
  explicit TamperedRules(Tamper tamper) : tamper_(std::move(tamper)) {}
  Result<> infer(const InferCall& call) const override { return tamper_(call, right_.infer(call)); }
  Result<> compute(const ComputeCall& call) const override { return right_.compute(call); }

 private:
  BuiltinOperators right_;
  Tamper tamper_;
};

// Of the first two of five elements, with a step of 1. Each planted fault is right about that very node.
std::string_view flaw_of_slice(Tamper tamper) {
  const auto list = [](std::int64_t entry) { return Tensor::of_integers(DType::int64, {1}, {entry}); };
  const Variant slice{{.op = "Slice", .outputs = {ValueId(0)}},
                      {Tensor::of_numbers(DType::float32, {5}, {1, 2, 3, 4, 5}), list(0), list(2), list(0), list(1)}};
  const Tensor result = Tensor::of_numbers(DType::float32, {2}, {1, 2});
  const Model model{.opsets = {{"", 21}}};
  const Check flaw = try_variants(TamperedRules(std::move(tamper)), model, slice, {&result, 1}, 400);
  return flaw ? flaw->kind : "none";
}

TEST(ShapeRules, ARightRulePasses) {
  EXPECT_EQ(flaw_of_slice([](const InferCall&, Result<> result) { return result; }), "none");
}

TEST(ShapeRules, AFormThatTheNodeLacksIsTried) {
  const auto ignores_negative_steps = [](const InferCall& call, Result<> result) {
    const Facts* steps = call.inputs.size() == 5 ? call.inputs[4] : nullptr;
    if (result && steps != nullptr && steps->value.size() == 1 && steps->value.number(0) < 0)
      call.outputs[0].dims = call.inputs[0]->dims;
    return result;
  };
  EXPECT_EQ(flaw_of_slice(ignores_negative_steps), "wrong inference");
}

TEST(ShapeRules, AnInvalidNodeMustBeRefused) {
  EXPECT_EQ(flaw_of_slice([](const InferCall&, const Result<>&) { return Result<>(); }), "invalid node accepted");
}

TEST(ShapeRules, AnUnknownRankIsNoError) {
  const auto needs_rank = [](const InferCall& call, Result<> result) -> Result<> {
    if (result && !call.inputs[0]->dims) return std::unexpected(Error{Status::invalid_model, "no rank"});
    return result;
  };
  EXPECT_EQ(flaw_of_slice(needs_rank), "valid node refused");
}

TEST(ShapeRules, ARuleMustAnswer) {
  const auto says_nothing = [](const InferCall& call, Result<> result) {
    std::ranges::fill(call.outputs, Facts());
    return result;
  };
  EXPECT_EQ(flaw_of_slice(says_nothing), "not covered");
}

TEST(ShapeRules, ARangeMustBeTight) {
  const auto drops_bounds = [](const InferCall& call, Result<> result) {
    if (!result) return result;
    auto& dims = call.outputs[0].dims;
    if (dims && !dims->empty() && !dims->front().is_fixed()) dims->front() = Dim();
    return result;
  };
  EXPECT_EQ(flaw_of_slice(drops_bounds), "loose range");
}

}  // namespace
}  // namespace fakenpu::shape_rules
