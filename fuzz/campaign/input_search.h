#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "fuzz/generate/around.h"

namespace fakenpu {

struct InputSearch {
  generation::InputRules rules;
  std::vector<std::vector<Input>> examples;  // by run: inputs on which the model runs, or else those of the run
  std::vector<std::string> obstacles;        // by run: what fails and what to do about it, or else empty
  std::vector<std::string> doubts;           // likewise, for a run that works, but gives NaN or no elements
  std::vector<std::string> sizes_that_stay;  // open ones, for which no second size works
};

// The most times that `search_inputs` runs the model, beyond twice for each run of the scenario.
inline constexpr int input_search_runs_max = 64;

// Finds by trial sizes and values on which a user's model runs, and which sizes must grow together. Only seeded inputs
// change. It calls kernels, so it belongs in a worker. The result depends on the arguments alone.
// With a cache of results of `cache_bytes`, a model that is costly to compute also gets its common runs.
InputSearch search_inputs(const Scenario& given, const Operators& operators, std::size_t cache_bytes = 0);

}  // namespace fakenpu
