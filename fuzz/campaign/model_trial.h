#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "fuzz/campaign/harness.h"
#include "fuzz/generate/generator.h"

namespace fakenpu {

struct ModelTrial {
  std::shared_ptr<const generation::InputRules> rules;
  // For each run that fails unexpectedly, or gives NaN or nothing: why, and what to do if no case compares values.
  std::vector<std::string> obstacles;
  std::vector<std::string> warnings;  // of runs that fail, and of sizes that cannot vary
  std::vector<std::string> notes;     // of inputs whose values are narrowed
};

// The memory that each worker may give to a cache of results, without coming near the limit for a case.
std::size_t result_cache_bytes(const WorkerOptions& workers);

// Finds inputs for the model of `fuzz --model`, and tries them on the host CPU alone. An error if the model is at
// fault. `cache_bytes` is the size of the cache of results that the target shares with the reference, or 0.
Result<ModelTrial> try_model(const Scenario& given, const Operators& operators, const WorkerOptions& workers,
                             std::size_t cache_bytes);

}  // namespace fakenpu
