#pragma once

#include <compare>
#include <cstdint>

#include "scenarios/format/scenario.h"

namespace fakenpu {

// "Simpler" is the order of these counts, the first deciding. A candidate must be strictly simpler than its
// original, and no count can fall for ever, so shrinking always ends.
struct Complexity {
  std::uint64_t expectations = 0;
  std::uint64_t nodes = 0;
  std::uint64_t special_ops = 0;  // all but the plain ones
  std::uint64_t devices = 0;
  std::uint64_t faults = 0;
  std::uint64_t runs = 0;
  std::uint64_t operands = 0;
  std::uint64_t operand_depth = 0;  // how late in the model the nodes are that write them
  std::uint64_t outputs = 0;
  std::uint64_t sources = 0;  // inputs, and twice the initializers
  std::uint64_t options = 0;
  std::uint64_t profile_rules = 0;
  std::uint64_t node_lists = 0;
  std::uint64_t list_entries = 0;
  std::uint64_t fault_details = 0;
  std::uint64_t op_ranks = 0;
  std::uint64_t dynamic_dims = 0;
  std::uint64_t sizes = 0;  // of tensors, bounds and buffers
  std::uint64_t odd_values = 0;
  std::uint64_t odd_names = 0;

  auto operator<=>(const Complexity&) const = default;
};

Complexity complexity_of(const Scenario& scenario);

}  // namespace fakenpu
