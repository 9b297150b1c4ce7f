#include "levels.h"

#include <fakenpu/testing.h>

#include <iostream>

TEST(Levels, HoldsEveryProperty) { EXPECT_TRUE(fakenpu::fuzz_heuristic("levels", group_by_level, {.cases = 2000})); }

// Written as above, this test would fail, with the message that it prints here.
TEST(Visits, MakesACycleOfCrossedBranches) {
  const fakenpu::FuzzResult result = fakenpu::fuzz_heuristic("visits", group_by_visit);
  ASSERT_TRUE(result.finding);
  EXPECT_EQ(result.finding->property, "valid-plan");
  std::cout << testing::AssertionResult(result).message();
}
