#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/generate/input_values.h"
#include "fuzz/reference/reference.h"

// What keeps a run of a user's model from showing anything, and which other values might help.
namespace fakenpu {

struct Obstacle {
  enum class Kind : std::uint8_t { failure, not_a_number, empty_output };

  Kind kind;
  NodeId node;  // the first that fails, or gives such a value
  Error error;
};

bool gives_all_outputs(const Model& model, const Reference& reference);

// A run that fails has that obstacle, if it is one of a node.
std::optional<Obstacle> first_obstacle(const Model& model, const Reference& reference);

// How far a run came: its values that have elements, and no NaN.
std::size_t sound_values(const Reference& reference);

// Rules for the seeded inputs behind the obstacle, the likeliest first.
std::vector<generation::ValueRules> rules_to_try(const Model& model, const Run& run, const Obstacle& obstacle,
                                                 const ValueFacts* facts);

// The node, the inputs that it depends on, and what to write in a scenario.
std::string describe_obstacle(const Model& model, const Run& run, const Obstacle& obstacle);

}  // namespace fakenpu
