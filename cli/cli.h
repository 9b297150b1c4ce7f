#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "fuzz/targets/native.h"
#include "fuzz/targets/target.h"

namespace fakenpu {

// What a user's own program adds to the command line.
struct Extensions {
  // `--heuristic` takes their names too, and `fuzz` uses the first by default.
  std::vector<NamedHeuristic> heuristics;
  // If set, it takes the place of the native target. Called once in each worker process.
  std::function<std::unique_ptr<Target>()> make_target;
};

// The whole command line. Returns the exit status: 0 all held, 1 a finding, 2 bad usage or input.
int run_cli(int argc, const char* const* argv, const Extensions& extensions = {});

}  // namespace fakenpu
