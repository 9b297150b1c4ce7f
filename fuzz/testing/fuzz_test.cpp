#include "fuzz/testing/fuzz.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "sim/graph/walk.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/partition/heuristics/builtin.h"

namespace fakenpu {
namespace {

using testing::HasSubstr;

// Groups nodes by device and by a level that `level_of` gives from those of the nodes before.
template <class LevelOf>
Grouping by_level(const Problem& problem, LevelOf level_of) {
  std::vector<int> levels;
  std::map<std::pair<int, int>, Group> groups;
  for (const Problem::Node& node : problem.nodes) {
    levels.push_back(level_of(node, levels));
    Group& group = groups[{levels.back(), node.devices[0]}];
    group.device = node.devices[0];
    group.nodes.push_back(static_cast<int>(levels.size()) - 1);
  }
  Grouping grouping({}, true);
  for (auto& [key, group] : groups) grouping.groups.push_back(std::move(group));
  return grouping;
}

// Right, if it looks at all of a node's predecessors.
Grouping count_switches(const Problem& problem, std::size_t preds_max) {
  return by_level(problem, [&](const Problem::Node& node, const std::vector<int>& levels) {
    int level = 0;
    for (std::size_t i = 0; i < std::min(node.preds.size(), preds_max); ++i) {
      const int pred = node.preds[i];
      level = std::max(level, levels[pred] + (problem.nodes[pred].devices[0] == node.devices[0] ? 0 : 1));
    }
    return level;
  });
}

Grouping right(const Problem& problem) { return count_switches(problem, SIZE_MAX); }

Grouping one_group_per_device(const Problem& problem) {
  return by_level(problem, [](const Problem::Node&, const std::vector<int>&) { return 0; });
}

// Wrong only at a join of three, whose last branch has switched devices most often.
Grouping reads_two_preds(const Problem& problem) { return count_switches(problem, 2); }

// Lets no path leave a group and come back, which is not enough: two such groups can still wait for each other.
Grouping misses_crossed_branches(const Problem& problem) {
  std::vector<std::vector<int>> entries;  // per node and device: how often a path to the node enters that device
  return by_level(problem, [&](const Problem::Node& node, const std::vector<int>&) {
    std::vector<int> own(problem.devices.size());
    own[node.devices[0]] = 1;
    for (const int pred : node.preds) {
      for (int device = 0; device < std::ssize(own); ++device) {
        const bool enters = device == node.devices[0] && device != problem.nodes[pred].devices[0];
        own[device] = std::max(own[device], entries[pred][device] + (enters ? 1 : 0));
      }
    }
    return entries.emplace_back(own)[node.devices[0]];
  });
}

// Wrong only where a node has several outputs: a Split, or the three nodes of a quantised group.
Grouping lists_a_node_per_output(const Problem& problem) {
  Grouping grouping = right(problem);
  for (Group& group : grouping.groups) {
    std::vector<int> listed;
    for (const int node : group.nodes) listed.insert(listed.end(), problem.nodes[node].outputs.size(), node);
    group.nodes = listed;
  }
  return grouping;
}

// Wrong only where a device takes one node of an operator and refuses another.
Grouping remembers_support_by_op(const Problem& problem) {
  Problem assumed = problem;
  std::map<std::string_view, Problem::Positions> known;
  for (Problem::Node& node : assumed.nodes) node.devices = known.try_emplace(node.op, node.devices).first->second;
  return right(assumed).groups;
}

// Wrong only with the host CPU off.
Grouping drops_lone_nodes(const Problem& problem) {
  std::vector<Group> groups = right(problem).groups;
  std::erase_if(groups, [](const Group& group) { return group.nodes.size() == 1; });
  return groups;
}

// Wrong only where a later device is cheaper.
Grouping ignores_the_ranking(const Problem& problem) {
  Problem assumed = problem;
  for (Problem::Node& node : assumed.nodes) std::ranges::sort(node.devices);
  return right(assumed);
}

Grouping depends_on_names(const Problem& problem) {
  const bool is_odd = std::hash<std::string_view>()(problem.nodes[0].name) % 2 == 1;
  int next = 0;
  return is_odd ? right(problem)
                : by_level(problem, [&](const Problem::Node&, const std::vector<int>&) { return next++; });
}

Grouping crashes_on_an_empty_tensor(const Problem& problem) {
  if (std::ranges::contains(problem.nodes, 0.0, &Problem::Node::elements)) std::raise(SIGSEGV);
  return right(problem);
}

struct Wrong {
  const char* name;
  Grouping (*heuristic)(const Problem&);
  const char* property;
  const char* words;
  std::size_t nodes_max;
};

void PrintTo(const Wrong& wrong, std::ostream* stream) { *stream << wrong.name; }

class WrongHeuristic : public testing::TestWithParam<Wrong> {};

TEST_P(WrongHeuristic, IsFoundAndShrunk) {
  const Wrong& wrong = GetParam();
  const FuzzResult result = fuzz_heuristic(wrong.name, wrong.heuristic);
  ASSERT_TRUE(result.finding && result.shrunk);
  SCOPED_TRACE(testing::AssertionResult(result).message());
  EXPECT_EQ(result.finding->property, wrong.property);
  EXPECT_THAT(result.finding->message, HasSubstr(wrong.words));
  EXPECT_LE(nested_nodes(result.shrunk->model).size(), wrong.nodes_max);
  EXPECT_EQ(result.shrunk->heuristic, wrong.name);
  RecordProperty("cases", static_cast<int>(result.cases));
}

INSTANTIATE_TEST_SUITE_P(
    Each, WrongHeuristic,
    testing::Values(Wrong{"one_group_per_device", one_group_per_device, "valid-plan", "cycle", 4},
                    Wrong{"reads_two_preds", reads_two_preds, "valid-plan", "cycle", 6},
                    Wrong{"misses_crossed_branches", misses_crossed_branches, "valid-plan", "cycle", 4},
                    Wrong{"lists_a_node_per_output", lists_a_node_per_output, "valid-plan", "twice", 3},
                    Wrong{"remembers_support_by_op", remembers_support_by_op, "valid-plan", "refused", 2},
                    Wrong{"drops_lone_nodes", drops_lone_nodes, "valid-plan", "leftover", 1},
                    Wrong{"ignores_the_ranking", ignores_the_ranking, "offloaded", "", 1},
                    Wrong{"depends_on_names", depends_on_names, "deterministic", "", 2},
                    Wrong{"crashes_on_an_empty_tensor", crashes_on_an_empty_tensor, "no-crash", "", 1}));

TEST(FuzzHeuristic, ARightOneGivesNothing) { EXPECT_TRUE(fuzz_heuristic("right", right, {.cases = 3000})); }

TEST(FuzzHeuristic, AFailurePrintsTheScenarioWithTheGrouping) {
  const testing::AssertionResult result = fuzz_heuristic("mine", one_group_per_device);
  EXPECT_FALSE(result);
  EXPECT_THAT(result.message(), testing::AllOf(HasSubstr("valid-plan: "), HasSubstr("model:"), HasSubstr("grouping:")));
}

// Takes float Neg nodes. The wrong one computes only the first node of each step.
class NegDriver final : public Driver {
 public:
  explicit NegDriver(bool is_wrong) : is_wrong_(is_wrong) {}

  const DeviceInfo& info() const override { return info_; }

  QueryReply query(const Query& query) override {
    QueryReply reply;
    for (const NodeId id : query.nodes) {
      const Node& node = query.model.nodes[id];
      const bool takes = node.is("Neg") && query.facts[node.inputs[0]].dtype == DType::float32;
      reply.refusals.push_back(takes ? std::nullopt : std::optional(Refusal{"ops", "not a float Neg"}));
    }
    return reply;
  }

  CompileReply compile(const CompileRequest& request) override {
    auto step = std::make_unique<Step>();
    for (const Constant& constant : request.constants) step->values[constant.value] = constant.tensor;
    for (const NodeId id : request.nodes) step->nodes.push_back(&request.model.nodes[id]);
    step->inputs.assign_range(request.inputs);
    step->outputs.assign_range(request.outputs);
    step->is_wrong = is_wrong_;
    return {{}, std::move(step)};
  }

 private:
  struct Step final : Executable {
    Reply execute(std::span<const Tensor* const> given, std::span<OutputSlot> slots) override {
      std::map<ValueId, Tensor> known = values;
      for (std::size_t i = 0; i < given.size(); ++i) known[inputs[i]] = *given[i];
      for (const Node* node : nodes) {
        Tensor& result = known[node->outputs[0]] = known.at(node->inputs[0]).clone();
        if (is_wrong && node != nodes[0]) continue;
        for (float& element : result.writable<float>()) element = -element;
      }
      Reply reply;
      for (std::size_t i = 0; i < slots.size(); ++i) {
        const Tensor& result = known.at(outputs[i]);
        slots[i].shape = result.shape();
        slots[i].too_small = slots[i].buffer.size() < result.bytes().size();
        if (slots[i].too_small) reply.status = DriverStatus::too_small;
        if (!slots[i].too_small) std::ranges::copy(result.bytes(), slots[i].buffer.begin());
      }
      return reply;
    }

    std::map<ValueId, Tensor> values;
    std::vector<const Node*> nodes;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    bool is_wrong = false;
  };

  DeviceInfo info_{.name = "mine"};
  bool is_wrong_;
};

TEST(FuzzDriver, TellsARightDriverFromAWrongOne) {
  EXPECT_TRUE(fuzz_driver([] { return std::make_unique<NegDriver>(false); }, {.cases = 2000}));
  const FuzzResult result = fuzz_driver([] { return std::make_unique<NegDriver>(true); });
  ASSERT_TRUE(result.finding && result.shrunk);
  EXPECT_EQ(result.finding->property, "same-results");
  EXPECT_EQ(nested_nodes(result.shrunk->model).size(), 2);
}

TEST(FuzzDriver, FailsIfTheDriverNeverExecutes) {
  const testing::AssertionResult result =
      fuzz_driver([] { return std::make_unique<NegDriver>(true); }, {.cases = 50, .generator = {.ops = {"Add"}}});
  EXPECT_FALSE(result);
  EXPECT_THAT(result.message(), HasSubstr("nothing was offloaded"));
}

// Another runtime, as far as the properties can see, with a fault that `spoil` plants.
class OwnTarget final : public Target {
 public:
  explicit OwnTarget(void (*spoil)(Observation&)) : spoil_(spoil) {}

  std::string name() const override { return "own"; }

  Observation observe(const Scenario& scenario) override {
    Observation observation = native_->observe(scenario);
    observation.internals.reset();
    spoil_(observation);
    return observation;
  }

 private:
  std::unique_ptr<Operators> operators_ = make_all_operators();
  std::unique_ptr<Target> native_ = make_native_target(*operators_);
  void (*spoil_)(Observation&);
};

FuzzResult fuzz_own_target(void (*spoil)(Observation&)) {
  return fuzz_target([spoil] { return std::make_unique<OwnTarget>(spoil); }, {.cases = 500});
}

TEST(FuzzTarget, FindsSwappedOutputs) {
  const FuzzResult result = fuzz_own_target([](Observation& observation) {
    for (RunResult& run : observation.runs) std::ranges::reverse(run.outputs);
  });
  ASSERT_TRUE(result.finding);
  EXPECT_EQ(result.finding->property, "same-results");
  EXPECT_TRUE(fuzz_own_target([](Observation&) {}));
}

TEST(FuzzTarget, FailsIfNothingShowsThatADeviceRan) {
  const testing::AssertionResult result = fuzz_own_target([](Observation& observation) {
    observation.steps.clear();
    observation.log.reset();
  });
  EXPECT_FALSE(result);
  EXPECT_THAT(result.message(), HasSubstr("own reports no steps"));
}

TEST(FuzzTarget, FailsIfNothingWasChecked) {
  const testing::AssertionResult result =
      fuzz_own_target([](Observation& observation) { observation = {.skipped = "not today"}; });
  EXPECT_FALSE(result);
  EXPECT_THAT(result.message(), HasSubstr("not today"));
}

}  // namespace
}  // namespace fakenpu
