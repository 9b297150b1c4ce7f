// Uses the API as docs/api.md promises it, through the public headers alone. A change that breaks this file breaks
// users.
#include <fakenpu/driver.h>
#include <fakenpu/heuristic.h>
#include <fakenpu/rapidcheck.h>
#include <fakenpu/scenario.h>
#include <fakenpu/session.h>
#include <fakenpu/target.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <span>
#include <string>

namespace {

using namespace fakenpu;

constexpr const char* scenario_text = R"(fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2] x) => (float[2] y) { a = Relu(x)  y = Neg(a) }
devices: [{name: npu, ops: [Relu]}]
runs: [{inputs: {x: {shape: [2], values: [3, -4]}}}]
)";

// Takes each Relu as a step of its own, and computes it as max(x, floor).
class ReluDriver final : public Driver {
 public:
  explicit ReluDriver(float floor) : floor_(floor) {}

  const DeviceInfo& info() const override { return info_; }

  QueryReply query(const Query& query) override {
    QueryReply reply;
    for (const NodeId id : query.nodes) {
      const Node& node = query.model.nodes[id];
      reply.refusals.emplace_back();
      if (!node.is("Relu") || query.facts[node.input(0)].dtype != DType::float32) {
        reply.refusals.back() = Refusal{.rule = "ops", .reason = qualified_op(node) + " is not supported"};
      }
    }
    return reply;
  }

  CompileReply compile(const CompileRequest& /*request*/) override {
    CompileReply reply;
    reply.executable = std::make_unique<Step>(floor_);
    return reply;
  }

 private:
  struct Step final : Executable {
    explicit Step(float least) : floor(least) {}

    Reply execute(std::span<const Tensor* const> inputs, std::span<OutputSlot> outputs) override {
      Tensor result = inputs[0]->clone();
      for (float& element : result.writable<float>()) element = std::max(element, floor);
      outputs[0].shape = result.shape();
      outputs[0].too_small = outputs[0].buffer.size() < result.bytes().size();
      if (outputs[0].too_small) return {.status = DriverStatus::too_small};
      std::ranges::copy(result.bytes(), outputs[0].buffer.begin());
      return {};
    }

    float floor;
  };

  DeviceInfo info_{.name = "npu"};
  float floor_;
};

// A user's runtime, which is right only if its Relu has the floor 0.
class OwnTarget final : public Target {
 public:
  explicit OwnTarget(double floor) : floor_(floor) {}

  std::string name() const override { return "own"; }

  Observation observe(const Scenario& scenario) override {
    Observation seen{.tolerance = Tolerance{.absolute = 1e-6}};
    for (const Run& run : scenario.runs) {
      const Tensor& x = run.inputs[0].tensor;
      Tensor y(x.dtype(), x.shape());
      for (std::size_t i = 0; i < x.size(); ++i) y.set_number(i, -std::max(x.number(i), floor_));
      seen.runs.push_back({.outputs = {y}});
    }
    return seen;
  }

 private:
  double floor_;
};

class Api : public testing::Test {
 protected:
  std::string broken_by(Target& target) const {
    const Verdict verdict = check(scenario, target, *operators);
    return verdict.passed() ? "nothing" : verdict.findings.at(0).property;
  }

  const Scenario scenario = parse_scenario(scenario_text).value();
  const std::unique_ptr<Operators> operators = make_all_operators();
};

TEST_F(Api, RunsASessionOnFakeDevices) {
  Journal journal;
  const FakeDevices devices(scenario.devices, *operators, scenario.options, journal);
  const Prepared prepared = prepare(scenario.model, {.drivers = devices.drivers(),
                                                     .operators = operators.get(),
                                                     .heuristic = group_in_fewest_steps,
                                                     .options = scenario.options});
  ASSERT_TRUE(prepared.session);
  const RunResult result =
      (*prepared.session)->run({.inputs = {{"x", Tensor::of_numbers(DType::float32, {2}, {3, 4})}}});
  ASSERT_FALSE(result.error);
  EXPECT_TRUE(result.outputs.at(0) == Tensor::of_numbers(DType::float32, {2}, {-3, -4}));
  EXPECT_EQ(std::ranges::count(result.trace, EventKind::execute, &Event::kind), 2);
}

TEST_F(Api, JudgesAUsersDriver) {
  const auto with_floor = [&](float floor) {
    const SubstituteDriver driver{.device = "npu", .make = [floor] { return std::make_unique<ReluDriver>(floor); }};
    return make_native_target(*operators, {}, driver);
  };
  EXPECT_EQ(broken_by(*with_floor(0)), "nothing");
  EXPECT_EQ(broken_by(*with_floor(1)), "same-results");
}

TEST_F(Api, JudgesAUsersTarget) {
  OwnTarget right(0);
  OwnTarget wrong(1);
  EXPECT_EQ(broken_by(right), "nothing");
  EXPECT_EQ(broken_by(wrong), "same-results");
}

TEST_F(Api, GivesScenariosAndObjectionsToRapidCheck) {
  const Scenario drawn = scenarios()(rc::Random(1)).value();
  EXPECT_FALSE(drawn.model.nodes.empty());
  EXPECT_EQ(objections(drawn, *make_native_target(*operators)), "");
  OwnTarget wrong(1);
  EXPECT_TRUE(objections(scenario, wrong).starts_with("same-results"));
}

TEST_F(Api, ReadsAndWritesFiles) {
  EXPECT_TRUE(parse_scenario(to_yaml(scenario).value()).value() == scenario);
  EXPECT_TRUE(parse_profile(to_yaml(load_profile("nnapi").value())).value() == load_profile("nnapi").value());
  EXPECT_EQ(parse_model_text("no model").error().status, Status::invalid_model);
}

}  // namespace
