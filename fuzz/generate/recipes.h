#pragma once

#include <span>
#include <vector>

#include "fuzz/generate/recipe.h"

namespace fakenpu::generation {

inline constexpr int bfloat16_opset = 22;  // from here on, nearly every operator on floats takes it

const std::vector<Recipe>& all_recipes();

// Whether the target has the operator, and the user lets it be drawn.
bool is_offered(const Recipe& recipe, const Features& features, bool optimize);
// Those that its first operand can have on this target.
Types types_for(const Recipe& recipe, const Traits& traits);
// Whether its node can be the operator of a quantised group.
bool can_quantise(const Recipe& recipe, const Features& features, bool optimize);

std::span<const Recipe> elementwise_recipes();
std::span<const Recipe> activation_recipes();
std::span<const Recipe> layout_recipes();
std::span<const Recipe> resize_recipes();
std::span<const Recipe> reduction_recipes();
std::span<const Recipe> matrix_recipes();
std::span<const Recipe> dynamic_shape_recipes();
std::span<const Recipe> control_flow_recipes();
std::span<const Recipe> host_only_recipes();
std::span<const Recipe> window_recipes();
std::span<const Recipe> normalisation_recipes();
std::span<const Recipe> indexing_recipes();
std::span<const Recipe> sequence_recipes();
std::span<const Recipe> detection_recipes();
std::span<const Recipe> random_recipes();
std::span<const Recipe> quantised_recipes();
std::span<const Recipe> integer_layer_recipes();
std::span<const Recipe> block_recipes();
std::span<const Recipe> ssd_recipes();

}  // namespace fakenpu::generation
