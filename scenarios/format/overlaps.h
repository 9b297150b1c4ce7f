#pragma once

#include <cstddef>
#include <span>

#include "scenarios/format/scenario.h"

namespace fakenpu {

inline constexpr std::size_t concurrent_runs_max = 64;

// Runs that are under way at the same time: one, and the `concurrent` ones that follow it.
struct RunGroup {
  std::size_t first = 0;
  std::size_t last = 0;

  std::size_t size() const { return last - first + 1; }
};

inline RunGroup group_of(std::span<const Run> runs, std::size_t run) {
  RunGroup group{run, run};
  while (group.first > 0 && runs[group.first].concurrent) --group.first;
  while (group.last + 1 < runs.size() && runs[group.last + 1].concurrent) ++group.last;
  return group;
}

}  // namespace fakenpu
