#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "fuzz/generate/features.h"
#include "fuzz/generate/input_values.h"

namespace fakenpu::generation {

// Sizes that grow together, such as a cache and its mask.
struct SizeStep {
  SizeList growth;
  std::optional<std::int64_t> times_max;  // if the model fails further on, as past the end of a table of positions
};

// The most times that a step is taken where no bound says.
inline constexpr int step_reach = 32;

// The sizes that go with one of the user's runs: `base`, plus any whole multiple of each step.
struct SizeLattice {
  SizeList base;
  std::vector<SizeStep> steps;
};

// How to vary the inputs of a user's model so that it still runs. `search_inputs` learns this by trial.
struct InputRules {
  std::vector<SizeLattice> lattices;  // by run
  ValueRules values;
  // If there are any, most runs are one of these, whose nodes a cache of results has already computed.
  std::vector<Run> common_runs;
  bool runs_differ = true;  // false if every run takes the same steps on the same shapes, whatever its values
};

// Those of the scenario, or else one on seeded inputs.
std::vector<Run> runs_to_vary(const Scenario& given);

// The run's own sizes, with a step for each size by itself.
SizeLattice independent_sizes(const OpenSizes& open, const Run& run);

// A few runs whose results fit in a cache of this size with room to spare. None if not even two do.
std::vector<Run> draw_common_runs(const Scenario& given, const InputRules& rules, const Operators& operators,
                                  std::size_t cache_bytes);

// Runs for a user's model, with new values in shapes inside and just past its bounds. An input whose values the
// user's own runs spell out stays as it is. Without `rules`, only shape inference says which sizes go together.
std::vector<Run> draw_runs_around(Choices& choices, const Features& features, const Scenario& given,
                                  const InputRules* rules, const Operators& operators);

// For random devices around a costly model. What a half-precision device computes is in no cache, so such a case takes
// as long as ten others. This leaves them their share of the time, and not of the cases.
void thin_out_half_precision(Choices& choices, const InputRules* rules, std::vector<Profile>& devices);

}  // namespace fakenpu::generation
