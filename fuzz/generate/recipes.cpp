#include "fuzz/generate/recipes.h"

#include <algorithm>

namespace fakenpu::generation {
namespace {

bool is_listed(std::string_view op, const Features& features) {
  return features.ops.empty() || std::ranges::contains(features.ops, op);
}

// An optimiser fuses a quantised group into integer kernels, which round and saturate in ways that no standard states.
bool offers_quantisation(const Features& features, bool optimize) {
  return (types_of(features.traits) & bytes) == bytes && (!optimize || !features.ops.empty());
}

}  // namespace

const std::vector<Recipe>& all_recipes() {
  static const std::vector<Recipe> recipes = [] {
    std::vector<Recipe> joined;
    for (const auto table :
         {elementwise_recipes, activation_recipes, layout_recipes, resize_recipes, reduction_recipes, matrix_recipes,
          dynamic_shape_recipes, control_flow_recipes, window_recipes, normalisation_recipes, indexing_recipes,
          sequence_recipes, detection_recipes, random_recipes, quantised_recipes, integer_layer_recipes, block_recipes,
          ssd_recipes, host_only_recipes})
      joined.append_range(table());
    return joined;
  }();
  return recipes;
}

bool is_offered(const Recipe& recipe, const Features& features, bool optimize) {
  const Traits& traits = features.traits;
  if (!is_listed(recipe.op, features) || types_for(recipe, traits) == 0) return false;
  if (recipe.op == "If" || recipe.op == "Loop" || recipe.op == "Scan") return traits.control_flow;
  if (recipe.family == Family::quantised && !offers_quantisation(features, optimize)) return false;
  if (!features.ops.empty()) return recipe.family != Family::ssd || traits.ssd_operators != Support::no;
  if (recipe.family == Family::ssd) return traits.ssd_operators == Support::yes;
  return traits.contrib_operators || (recipe.family != Family::long_tail && recipe.family != Family::quantised) ||
         !(recipe.op.starts_with("com.microsoft.") || recipe.op == "SimplifiedLayerNormalization");
}

Types types_for(const Recipe& recipe, const Traits& traits) {
  Types types = recipe.want.types;
  // Built-in kernels compute bfloat16, but hardly any CPU does.
  const bool computes = recipe.family == Family::arithmetic || recipe.family == Family::activation ||
                        recipe.family == Family::layers || recipe.family == Family::reduction;
  if (computes && !traits.has_cpu_gaps && (types & only(DType::float16)) != 0) types |= only(DType::bfloat16);
  return traits.dtypes.empty() ? types : types & types_of(traits);
}

bool can_quantise(const Recipe& recipe, const Features& features, bool optimize) {
  using enum Family;
  const bool computes =
      std::ranges::contains(std::array{arithmetic, layout, reduction, activation, layers, long_tail}, recipe.family);
  return computes && recipe.nodes == 1 && recipe.until >= 13 && (recipe.want.types & only(DType::float32)) != 0 &&
         offers_quantisation(features, optimize) && is_listed("QuantizeLinear", features) &&
         is_listed("DequantizeLinear", features);
}

}  // namespace fakenpu::generation
