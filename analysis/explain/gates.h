#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/explain/explanation.h"

namespace fakenpu::explainer {

// What a plan must meet in CI.
struct Gates {
  std::optional<std::uint64_t> max_steps;
  std::optional<double> min_offload;       // in percent of the nodes
  std::optional<double> min_offload_work;  // and of the work
};

// A line for each gate that is missed. No gate holds for a plan that offloads nothing.
std::vector<std::string> missed_gates(const Gates& gates, const Explanation& explanation);

}  // namespace fakenpu::explainer
