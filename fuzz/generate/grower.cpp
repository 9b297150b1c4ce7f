#include "fuzz/generate/grower.h"

#include <algorithm>

#include "fuzz/generate/quantised.h"
#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {

Grower::Grower(Builder& builder, bool optimize) : builder_(builder), features_(builder.features), optimize_(optimize) {
  const bool listed = !features_.ops.empty();
  for (const Recipe& recipe : all_recipes()) {
    const bool is_reserve =
        listed || (recipe.family == Family::arithmetic && (recipe.op == "Neg" || recipe.op == "Add"));
    const bool is_drawn = features_.has(recipe.family) || (listed && features_.traits.operators.empty());
    if ((!is_reserve && !is_drawn) || !has(recipe)) continue;
    if (is_reserve) reserve_.push_back(&recipe);
    if (!is_drawn) continue;
    may_round_ |= features_.own_kernels && recipe.family >= Family::activation;
    const int weight = recipe.weight * (features_.plain_dag ? 1 : builder.choices.one_of({0, 1, 1, 2}));
    for (int left = weight; left > 0; --left) menu_.push_back(&recipe);
  }
  if (!features_.lead) return;
  const int spare = features_.nodes - nodes_of(*features_.lead);
  if (spare > 0 && builder.choices.one_in(2)) lead_position_ = builder.choices.between(0, spare);
}

bool Grower::has(const Recipe& recipe) const {
  const auto place = static_cast<std::size_t>(&recipe - all_recipes().data());
  return recipe.since <= features_.opset && features_.opset <= recipe.until &&
         is_offered(recipe, features_, optimize_) && want_of(recipe).types != 0 &&
         (features_.steering == nullptr || !std::ranges::binary_search(features_.steering->lacking, place));
}

Want Grower::want_of(const Recipe& recipe) const {
  Types types = types_for(recipe, features_.traits) & features_.types;
  if (features_.opset < bfloat16_opset) types &= ~only(DType::bfloat16);
  // Many operators took narrow integers late, and those that need them say so.
  if (features_.opset < 21 && (types & (floats | integers)) != 0 && recipe.family != Family::layout &&
      recipe.family != Family::control_flow)
    types &= ~(shorts | nibbles | (recipe.family == Family::quantised ? 0 : bytes));
  return of_types(recipe.want, types);
}

void Grower::grow(int nodes) {
  const int end = builder_.node_count() + nodes;
  for (int failures = 0; builder_.node_count() < end;) {
    const int before = builder_.node_count();
    builder_.review_sizes();
    const std::optional<Probe> probe = failures < 8 ? draw_probe() : std::nullopt;
    if (!probe) {
      try_recipe(end - before, failures);
    } else if (try_probe(*probe, end - before, /*is_alone=*/failures >= 3) && before >= lead_position_) {
      lead_tries_left_ = 0;
    }
    failures = builder_.node_count() == before ? failures + 1 : 0;
  }
}

std::optional<Probe> Grower::draw_probe() {
  Choices& choices = builder_.choices;
  if (!features_.lead) return std::nullopt;
  if (builder_.node_count() >= lead_position_ && lead_tries_left_ > 0) {
    --lead_tries_left_;
    return features_.lead;
  }
  if (features_.steering == nullptr || features_.steering->favoured.empty() || choices.one_in(2)) return std::nullopt;
  return choices.element(choices.element(features_.steering->favoured));
}

std::optional<NodeId> Grower::try_probe(const Probe& probe, int room, bool is_alone) {
  const Recipe& recipe = all_recipes()[probe.recipe];
  Want want = want_of(recipe);
  want.types &= only(probe.dtype);
  // The lead of a case can set an opset that has no QuantizeLinear yet.
  if (!has(recipe) || want.types == 0 || (probe.quantised && features_.opset < 10)) return std::nullopt;
  // Half of the time it is only like the node that was probed.
  const bool repeats = probe.seed != 0 && (is_alone || builder_.choices.one_in(2));
  if (repeats) want.rank_from = want.rank_to = probe.rank;
  std::optional<Operand> x = is_alone ? std::nullopt : builder_.pick(want);
  if (!x) x = builder_.input(want);

  Choices own(probe.seed);
  const int before = builder_.node_count();
  const Site site{builder_, repeats ? own : builder_.choices, *this, recipe.op, *x, probe.quantised ? 1 : room};
  recipe.add(site);
  if (builder_.node_count() == before) return std::nullopt;
  if (probe.quantised) return quantise_last_node(site, room - 1);
  // Nodes of other operators come first, and those that follow in a block are probed by themselves.
  for (int node = builder_.node_count() - 1; node > before; --node) {
    if (recipe.op.ends_with(builder_.node(NodeId(node)).op)) return NodeId(node);
  }
  return NodeId(before);
}

std::optional<Operand> Grower::apply(const Recipe& recipe, const Operand& x) {
  const int before = builder_.node_count();
  if (want_of(recipe).accepts(x) && has(recipe)) recipe.add({builder_, builder_.choices, *this, recipe.op, x, 1});
  const ValueId result = builder_.node_count() > before ? builder_.node(NodeId(before)).outputs[0] : ValueId();
  return result ? std::optional(builder_.operand(result)) : std::nullopt;
}

std::optional<Operand> Grower::apply(std::string_view op, const Operand& x) {
  return apply(*std::ranges::find(all_recipes(), op, &Recipe::op), x);
}

std::optional<Operand> Grower::apply_quantisable(const Operand& x) {
  Choices& choices = builder_.choices;
  const int before = builder_.node_count();
  for (int tries = 0; tries < 8 && builder_.node_count() == before; ++tries) {
    if (choices.one_in(2)) {
      const auto usual = choices.one_of<std::string_view>(
          {"Conv", "MatMul", "MatMul", "Add", "Add", "Mul", "Relu", "Neg", "Less", "ArgMax"});
      if (auto y = apply(usual, x)) return y;
    } else if (const Recipe& recipe = draw_recipe(0); can_quantise(recipe, features_, optimize_)) {
      if (auto y = apply(recipe, x)) return y;
    }
  }
  return std::nullopt;
}

const Recipe& Grower::draw_recipe(int failures) {
  if (menu_.empty() || failures >= 24) return *builder_.choices.element(reserve_);
  const Recipe* recipe = builder_.choices.element(menu_);
  const bool reduces = features_.preprocessing && builder_.node_count() == 0;
  for (int tries = 0; reduces && recipe->family != Family::reduction && tries < 16; ++tries) {
    recipe = builder_.choices.element(menu_);
  }
  return *recipe;
}

// The more tries have failed, the less it insists on joining the graph that is there. The last resort is for lists of
// operators that cannot fill the room, such as If alone.
void Grower::try_recipe(int room, int failures) {
  Choices& choices = builder_.choices;
  if (reserve_.empty() || failures >= 128) {
    const Want want{.types = usual_types};
    std::optional<Operand> x = builder_.pick(want);
    if (!x) x = builder_.input(want);
    builder_.emit("Identity", {x->id}, *x);
    return;
  }
  const Recipe& recipe = draw_recipe(failures);
  if (room < recipe.nodes && failures < 24) return;
  const Want want = want_of(recipe);
  const bool starved = failures >= 12 && failures % 4 == 0;
  std::optional<Operand> x = starved ? std::nullopt : builder_.pick(want);
  if (!x && (starved || builder_.node_count() == 0 || choices.one_in(want.channels ? 2 : 8))) x = builder_.input(want);
  if (x) recipe.add({builder_, choices, *this, recipe.op, *x, room});
}

}  // namespace fakenpu::generation
