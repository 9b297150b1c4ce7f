#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "fuzz/generate/around.h"

namespace fakenpu {

struct InputSearch {
  generation::InputRules rules;
  // By run: inputs on which the model runs. If there are none, those of the run, and in `obstacles` the node that
  // fails, the inputs that it depends on and what to write in a scenario.
  std::vector<std::vector<Input>> examples;
  std::vector<std::string> obstacles;
};

// The most times that `search_inputs` runs the model, beyond twice for each run of the scenario.
inline constexpr int input_search_runs_max = 64;

// Finds by trial sizes and values on which a user's model runs, and which sizes must grow together. Only seeded inputs
// change. It calls kernels, so it belongs in a worker. The result depends on the arguments alone.
// With a cache of results of `cache_bytes`, a model that is costly to compute also gets its common runs.
InputSearch search_inputs(const Scenario& given, const Operators& operators, std::size_t cache_bytes = 0);

}  // namespace fakenpu
