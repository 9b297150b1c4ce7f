#include "fuzz/testing/scenarios.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "sim/graph/walk.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/partition/heuristics/builtin.h"

namespace fakenpu {
namespace {

// RapidCheck takes its seed from the environment alone. A developer's own RC_PARAMS wins.
const int seeded = setenv("RC_PARAMS", "seed=1 max_success=500", 0);

const std::unique_ptr<Operators> all_operators = make_all_operators();
const std::string nothing;  // unlike `empty()`, a comparison prints the objections

std::string objections_with(const char* heuristic) {
  return objections(*scenarios({.heuristic = heuristic}), *make_native_target(*all_operators));
}

RC_GTEST_PROP(Runtime, HoldsWithFewestSteps, ()) { RC_ASSERT(objections_with("fewest-steps") == nothing); }
RC_GTEST_PROP(Runtime, HoldsWithGreedy, ()) { RC_ASSERT(objections_with("greedy") == nothing); }
RC_GTEST_PROP(Runtime, HoldsWithCost, ()) { RC_ASSERT(objections_with("cost") == nothing); }

TEST(Scenarios, ShrinkToTheSmallestCounterexample) {
  const auto twice = [](const Problem& problem) {
    Grouping grouping = group_greedily(problem);
    if (problem.nodes.size() >= 2) grouping.groups.push_back(grouping.groups[0]);
    return grouping;
  };
  const auto target = make_native_target(*all_operators, {{"twice", twice}});
  Scenario last;
  std::string objected;
  const auto property = [&] {
    const Scenario scenario = *scenarios({.heuristic = "twice"});
    const std::string text = objections(scenario, *target);
    if (!text.empty()) std::tie(last, objected) = std::tie(scenario, text);
    return text.empty();
  };
  EXPECT_FALSE(rc::check("a wrong heuristic, on purpose", property));
  EXPECT_EQ(nested_nodes(last.model).size(), 2);
  EXPECT_THAT(objected, testing::HasSubstr("node given twice"));
  EXPECT_THAT(rc::toString(last), testing::HasSubstr("heuristic: twice"));
}

// ONNX Runtime aborts on a MaxUnpool whose places lie outside a result that has become smaller.
TEST(Scenarios, OutliveAKernelThatCrashesOnACandidate) {
  const auto unpools = [] {
    const Scenario scenario = *scenarios({.nodes = CountRange{2, 2}, .ops = {"MaxUnpool"}});
    return !std::ranges::contains(scenario.model.nodes, "MaxUnpool", &Node::op);
  };
  EXPECT_FALSE(rc::check("a property that fails, on purpose", unpools));
}

}  // namespace
}  // namespace fakenpu
