#pragma once

#include <optional>
#include <string_view>

#include "fuzz/generate/recipe.h"

namespace fakenpu::generation {

// Draws the recipes of one case, and applies them.
class Grower {
 public:
  Grower(Builder& builder, bool optimize);

  // Adds exactly so many nodes to the open graph and its bodies.
  void grow(int nodes);
  // Adds at most `room` nodes. With `is_alone`, their first operand is a new input. Gives the probe's own node.
  std::optional<NodeId> try_probe(const Probe& probe, int room, bool is_alone);
  // Adds one node of this operator on `x`, if the case can have it, and gives its first output.
  std::optional<Operand> apply(std::string_view op, const Operand& x);
  // Likewise, for an operator that can be quantised.
  std::optional<Operand> apply_quantisable(const Operand& x);
  // Whether some recipe of the case gives `rounded` values.
  bool may_round() const { return may_round_; }

 private:
  bool has(const Recipe& recipe) const;
  Want want_of(const Recipe& recipe) const;
  std::optional<Operand> apply(const Recipe& recipe, const Operand& x);
  const Recipe& draw_recipe(int failures);
  std::optional<Probe> draw_probe();
  void try_recipe(int room, int failures);

  Builder& builder_;
  const Features& features_;
  bool optimize_;
  SmallVector<const Recipe*, 256> menu_;   // each as often as its weight says
  SmallVector<const Recipe*, 8> reserve_;  // for when nothing on the menu suits
  int lead_position_ = 0;                  // the number of nodes before the lead
  int lead_tries_left_ = 8;
  bool may_round_ = false;
};

}  // namespace fakenpu::generation
