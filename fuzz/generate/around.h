#pragma once

#include <cstddef>
#include <vector>

#include "fuzz/generate/features.h"
#include "fuzz/generate/input_values.h"

namespace fakenpu::generation {

// The sizes that go with one of the user's runs: `base`, plus any whole multiple of each step.
struct SizeLattice {
  SizeList base;
  std::vector<SizeList> steps;  // each holds sizes that grow together, such as a cache and its mask
};

// How to vary the inputs of a user's model so that it still runs. `search_inputs` learns this by trial.
struct InputRules {
  std::vector<SizeLattice> lattices;  // by run
  ConstantInputs constants;
  // If not 0, most runs are one of so many, whose nodes a cache of results has already computed.
  std::size_t common_runs = 0;
};

// Those of the scenario, or else one on seeded inputs.
std::vector<Run> runs_to_vary(const Scenario& given);

// The run's own sizes, with a step for each size by itself.
SizeLattice independent_sizes(const OpenSizes& open, const Run& run);

// Runs for a user's model, with new values in shapes inside and just past its bounds. An input whose values the
// user's own runs spell out stays as it is. Without `rules`, only shape inference says which sizes go together.
std::vector<Run> draw_runs_around(Choices& choices, const Features& features, const Scenario& given,
                                  const InputRules* rules, const Operators& operators);

// For random devices around a costly model. What a half-precision device computes is in no cache, so such a case takes
// as long as ten others. This leaves them their share of the time, and not of the cases.
void thin_out_half_precision(Choices& choices, const InputRules* rules, std::vector<Profile>& devices);

}  // namespace fakenpu::generation
