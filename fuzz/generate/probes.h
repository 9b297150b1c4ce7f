#pragma once

#include <cstddef>
#include <vector>

#include "fuzz/generate/features.h"

namespace fakenpu::generation {

// A model without runs, in which one recipe is used in many ways side by side.
struct ProbeModel {
  Scenario scenario;
  std::vector<Probe> probes;
  std::vector<NodeId> nodes;  // of each probe
};

std::size_t probe_model_count();

// It has no probes if the cases cannot have the recipe. With `is_plain` it has two, in the usual type.
ProbeModel probe_model(std::size_t number, const GeneratorOptions& options, bool is_plain);

}  // namespace fakenpu::generation
