#pragma once

#include <vector>

#include "fuzz/generate/recipe.h"

namespace fakenpu::generation {

const std::vector<Recipe>& all_recipes();

// Draws the recipes of one case, and applies them.
class Grower {
 public:
  Grower(Builder& builder, const GeneratorOptions& options);

  // Adds exactly so many nodes to the open graph and its bodies.
  void grow(int nodes);
  // Whether some recipe of the case gives `rounded` values.
  bool may_round() const { return may_round_; }

 private:
  const Recipe& draw_recipe(int failures);
  void try_recipe(int room, int failures);

  Builder& builder_;
  SmallVector<const Recipe*, 256> menu_;   // each as often as its weight says
  SmallVector<const Recipe*, 8> reserve_;  // for when nothing on the menu suits
  bool may_round_ = false;
};

}  // namespace fakenpu::generation
