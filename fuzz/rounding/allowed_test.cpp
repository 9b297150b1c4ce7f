#include "fuzz/rounding/allowed.h"

#include <gtest/gtest.h>

#include <array>

namespace fakenpu::rounding {
namespace {

TEST(Allowed, AGroupOfVerySmallNumbersKeepsItsScatter) {
  std::array samples{0.0, 8.696261e-34, 6e-8};
  const Allowed allowed(samples, {});
  EXPECT_TRUE(allowed.contains(8.696278e-34));
  EXPECT_FALSE(allowed.contains(3e-8));
}

}  // namespace
}  // namespace fakenpu::rounding
