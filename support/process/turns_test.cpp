#include "support/process/turns.h"

#include <gtest/gtest.h>

#include <atomic>
#include <mutex>
#include <stdexcept>
#include <string>

namespace fakenpu::process {
namespace {

void ignore_turn(std::size_t /*job*/) {}

TEST(Turns, GoRoundInOrder) {
  std::string order;
  const auto run = [&](std::size_t job) {
    for (std::size_t left = job + 1; left > 0; --left) {
      order += static_cast<char>('a' + job);
      end_turn();
    }
  };
  EXPECT_TRUE(take_turns({3, run, ignore_turn}));
  EXPECT_EQ(order, "abcbcc");
  EXPECT_FALSE(take_turns({2, ignore_turn, ignore_turn}));
}

// Left to the scheduler, either job could get the lock when the first releases it.
TEST(Turns, DecideWhoGetsALock) {
  for (int repeat = 0; repeat < 30; ++repeat) {
    std::mutex mutex;
    std::string order;
    const auto run = [&](std::size_t job) {
      for (int left = 2; left > 0; --left) {
        const std::scoped_lock lock(mutex);
        order += static_cast<char>('a' + job);
        end_turn();
      }
    };
    take_turns({3, run, ignore_turn});
    ASSERT_EQ(order, "aabbcc");
  }
}

TEST(Turns, AreGivenUpForAJobThatSpins) {
  std::atomic<int> finished = 0;
  const auto run = [&](std::size_t job) {
    end_turn();
    while (job == 0 && finished < 2) continue;
    ++finished;
  };
  take_turns({3, run, ignore_turn, 0.01});
  EXPECT_EQ(finished, 3);
}

TEST(Turns, PassOnAnException) {
  EXPECT_THROW(take_turns({2, [](std::size_t) { throw std::runtime_error("lost"); }, ignore_turn}), std::runtime_error);
}

}  // namespace
}  // namespace fakenpu::process
