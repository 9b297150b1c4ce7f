#include "fuzz/campaign/probing.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <functional>
#include <set>

#include "fuzz/generate/recipes.h"

namespace fakenpu {
namespace {

// A runtime with a device of its own, which is asked about each probed node.
class ProbedTarget final : public Target {
 public:
  using Answer = std::function<void(const Model&, NodeId, Observation&)>;
  explicit ProbedTarget(Answer answer) : answer_(std::move(answer)) {}

  std::string name() const override { return "probed"; }
  const Traits& traits() const override { return traits_; }
  Observation observe(const Scenario& scenario) override {
    Observation observation;
    for (const NodeId node : scenario.model.nodes.ids()) answer_(scenario.model, node, observation);
    return observation;
  }

 private:
  Answer answer_;
  Traits traits_{.fake_devices = Support::no};
};

void take_node(const Model& model, NodeId node, Observation& observation) {
  observation.steps.push_back({"npu", {std::string(label(model, node))}});
}

std::shared_ptr<const generation::Steering> steering_for(const ProbedTarget::Answer& answer) {
  const BuiltinOperators built_in;
  const auto make = [&](TargetKind) -> Result<std::unique_ptr<Target>> {
    return std::make_unique<ProbedTarget>(answer);
  };
  return probe_target({.target = TargetKind::ort}, {make, built_in});
}

std::set<std::string_view> favoured_operators(const ProbedTarget::Answer& answer) {
  std::set<std::string_view> ops;
  const auto steering = steering_for(answer);
  for (const auto& probes : steering != nullptr ? steering->favoured : std::vector<std::vector<generation::Probe>>())
    ops.insert(generation::all_recipes()[probes[0].recipe].op);
  return ops;
}

TEST(Probing, KeepsWhatItLearnsBeforeAndAfterACrash) {
  const auto answer = [](const Model& model, NodeId node, Observation& observation) {
    if (model.nodes[node].is("Gemm")) std::abort();
    if (model.nodes[node].is("Sign") || model.nodes[node].is("LSTM")) take_node(model, node, observation);
  };
  EXPECT_THAT(favoured_operators(answer), testing::ElementsAre("LSTM", "Sign"));
}

TEST(Probing, ReachesARareValueOfAnAttribute) {
  const auto answer = [](const Model& model, NodeId node, Observation& observation) {
    if (model.nodes[node].is("ArgMax") && model.nodes[node].attribute_or<std::int64_t>("axis", 0) == -4)
      take_node(model, node, observation);
  };
  EXPECT_THAT(favoured_operators(answer), testing::ElementsAre("ArgMax"));
}

TEST(Probing, DoesNotBlameTheOperatorsIfEveryModelIsSkipped) {
  EXPECT_EQ(steering_for([](const Model&, NodeId, Observation& observation) { observation.skipped = "no devices"; }),
            nullptr);
}

}  // namespace
}  // namespace fakenpu
