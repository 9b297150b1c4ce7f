#include "fuzz/generate/grower.h"

namespace fakenpu::generation {
namespace {

bool is_usable(const Recipe& recipe, const Features& features, bool optimize) {
  if (!features.has(recipe.family) || recipe.use == Use::on_request) return false;
  if (!features.own_kernels) return true;
  return recipe.use == Use::always || (recipe.use == Use::unoptimised && !optimize);
}

bool is_ruled_out(const Recipe& recipe, const Traits& traits) {
  return (recipe.family == Family::ssd && traits.ssd_operators == Support::no) ||
         (recipe.family == Family::control_flow && !traits.control_flow);
}

}  // namespace

const std::vector<Recipe>& all_recipes() {
  static const std::vector<Recipe> recipes = [] {
    std::vector<Recipe> joined;
    for (const auto table : {elementwise_recipes, layout_recipes, reduction_recipes, dynamic_shape_recipes,
                             control_flow_recipes, quantised_recipes, ssd_recipes, network_recipes}) {
      for (const Recipe& recipe : table()) joined.push_back(recipe);
    }
    return joined;
  }();
  return recipes;
}

Grower::Grower(Builder& builder, const GeneratorOptions& options) : builder_(builder) {
  const Features& features = builder.features;
  const bool listed = !features.ops.empty();
  for (const Recipe& recipe : all_recipes()) {
    const bool offered = listed ? builder.allows(recipe.op) && !is_ruled_out(recipe, features.traits)
                                : is_usable(recipe, features, options.optimize);
    if (listed ? offered : recipe.op == "Neg" || recipe.op == "Add") reserve_.push_back(&recipe);
    if (!offered) continue;
    may_round_ |= features.own_kernels && (recipe.use == Use::native || recipe.use == Use::on_request);
    const int weight = recipe.weight * (features.plain_dag ? 1 : builder.choices.one_of({0, 1, 1, 2}));
    for (int left = weight; left > 0; --left) menu_.push_back(&recipe);
  }
}

void Grower::grow(int nodes) {
  const int end = builder_.node_count() + nodes;
  for (int failures = 0; builder_.node_count() < end;) {
    const int before = builder_.node_count();
    try_recipe(end - before, failures);
    failures = builder_.node_count() == before ? failures + 1 : 0;
  }
}

const Recipe& Grower::draw_recipe(int failures) {
  if (menu_.empty() || failures >= 24) return *builder_.choices.element(reserve_);
  const Recipe* recipe = builder_.choices.element(menu_);
  const bool reduces = builder_.features.preprocessing && builder_.node_count() == 0;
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
    std::optional<Operand> x = builder_.pick({});
    if (!x) x = builder_.input({});
    builder_.emit("Identity", {x->id}, *x);
    return;
  }
  const Recipe& recipe = draw_recipe(failures);
  const bool starved = failures >= 12 && failures % 4 == 0;
  std::optional<Operand> x = starved ? std::nullopt : builder_.pick(recipe.want);
  if (!x && (starved || builder_.node_count() == 0 || choices.one_in(8))) x = builder_.input(recipe.want);
  if (x) recipe.add({builder_, choices, *this, recipe.op, *x, room});
}

}  // namespace fakenpu::generation
