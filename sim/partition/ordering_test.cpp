#include "sim/partition/ordering.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace fakenpu {
namespace {

using testing::ElementsAre;

constexpr int npu = 0;
constexpr int cpu = 1;

// Two branches that cross: a1 -> ua -> b2 and b1 -> ub -> a2. Only the host takes ua and ub.
Problem crossed() {
  Problem problem;
  problem.devices = {{"npu"}, {"cpu"}};
  problem.has_host_cpu = true;
  problem.nodes = {{"Relu", "a1", {}, {npu, cpu}},    {"Relu", "b1", {}, {npu, cpu}},
                   {"Neg", "ua", {0}, {cpu}},         {"Neg", "ub", {1}, {cpu}},
                   {"Add", "a2", {0, 3}, {npu, cpu}}, {"Add", "b2", {1, 2}, {npu, cpu}}};
  return problem;
}

std::string refusal(const std::vector<Group>& groups, const Problem& problem = crossed()) {
  const auto ordered = order_groups(problem, groups);
  return ordered ? "accepted" : ordered.error().message;
}

TEST(Ordering, SortsGroupsAndGathersLeftoversIntoOneStep) {
  EXPECT_THAT(order_groups(crossed(), {{npu, {5, 4}}, {npu, {}}, {npu, {0}}, {npu, {1}}}).value(),
              ElementsAre(Group{npu, {0}}, Group{npu, {1}}, Group{cpu, {2, 3}}, Group{npu, {4, 5}}));
}

TEST(Ordering, GivesTheCycleAsWitness) {
  EXPECT_EQ(
      refusal({{npu, {0, 4}}, {npu, {1, 5}}}),
      "cycle: \"a2\" (group 0, npu) needs \"ub\" (in no group); \"ub\" (in no group) needs \"b1\" (group 1, npu); "
      "\"b2\" (group 1, npu) needs \"ua\" (in no group); \"ua\" (in no group) needs \"a1\" (group 0, npu)");
}

TEST(Ordering, NamesEachOtherMistake) {
  EXPECT_EQ(refusal({{npu, {0}}, {cpu, {0}}}), "node given twice: \"a1\" is in group 0 and in group 1");
  EXPECT_EQ(refusal({{npu, {2}}}), "refused node: \"ua\" (Neg) is given to \"npu\", which did not claim it");
  EXPECT_EQ(refusal({{npu, {-1}}}), "unknown node: group 0 has node -1, of 6");
  EXPECT_EQ(refusal({{2, {0}}}), "unknown device: group 0 is for device 2, of 2");
  Problem without_host = crossed();
  without_host.has_host_cpu = false;
  EXPECT_EQ(refusal({}, without_host), "leftover node: \"a1\" (Relu) is in no group, and the host CPU is off");
}

}  // namespace
}  // namespace fakenpu
