#include "fuzz/generate/probes.h"

#include <algorithm>

#include "fuzz/generate/grower.h"
#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

std::vector<Probe> probes_for(std::size_t number, const Features& features, bool optimize) {
  const Recipe& recipe = all_recipes()[number];
  Choices choices(number);
  std::vector<Probe> probes;
  const auto add = [&](DType dtype, bool quantised) {
    const std::size_t rank =
        std::clamp<std::size_t>(choices.one_of({1, 2, 3, 3, 4, 4, 4, 5}), recipe.want.rank_from, recipe.want.rank_to);
    probes.push_back({static_cast<std::uint16_t>(number), dtype, static_cast<std::uint8_t>(rank), quantised,
                      static_cast<std::uint32_t>(choices.seed() + 1)});
  };
  // The first type gets the most, so that each value of each attribute is likely to occur.
  const bool has_attributes =
      recipe.family >= Family::activation || recipe.family == Family::layout || recipe.family == Family::reduction;
  for (const DType dtype : list_of(types_for(recipe, features.traits))) {
    for (int left = probes.empty() && has_attributes ? 12 : 2; left > 0; --left) add(dtype, false);
  }
  for (int left = can_quantise(recipe, features, optimize) ? 3 : 0; left > 0; --left) add(DType::float32, true);
  return probes;
}

}  // namespace

std::size_t probe_model_count() { return all_recipes().size(); }

ProbeModel probe_model(std::size_t number, const GeneratorOptions& options, bool is_plain) {
  const Recipe& recipe = all_recipes()[number];
  Features features = plain_features(options);
  if (!is_offered(recipe, features, options.optimize)) return {};
  std::vector<Probe> probes = probes_for(number, features, options.optimize);
  if (is_plain) probes.resize(std::min<std::size_t>(probes.size(), 2));
  for (const Probe& probe : probes) lead_with(probe, features);
  features.lead.reset();
  features.float_type = DType::float32;
  features.families = 0;

  ProbeModel model{{.target = options.target, .devices = options.fixed_devices}};
  Choices choices(number);
  Builder builder(choices, features, model.scenario);
  Grower grower(builder, options.optimize);
  for (const Probe& probe : probes) {
    const int room =
        probe.quantised
            ? 8
            : std::max(recipe.nodes, recipe.family >= Family::shape_arithmetic && recipe.family <= Family::ssd ? 4 : 1);
    if (const std::optional<NodeId> node = grower.try_probe(probe, room, /*is_alone=*/true)) {
      model.probes.push_back(probe);
      model.nodes.push_back(*node);
    }
  }
  if (model.probes.empty()) return {};
  builder.finish();
  model.scenario.runs.clear();
  return model;
}

}  // namespace fakenpu::generation
