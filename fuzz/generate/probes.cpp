#include "fuzz/generate/probes.h"

#include <algorithm>
#include <set>
#include <span>
#include <string>

#include "fuzz/generate/grower.h"
#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

constexpr int candidates = 96;

// A list counts by its least and its greatest element.
std::string value_of(const Attribute::Data& data) {
  if (const auto* number = std::get_if<std::int64_t>(&data)) return std::to_string(*number);
  if (const auto* number = std::get_if<float>(&data)) return std::to_string(*number);
  if (const auto* text = std::get_if<std::string>(&data)) return *text;
  const auto* list = std::get_if<Integers>(&data);
  if (list == nullptr || list->empty()) return {};
  return std::to_string(std::ranges::min(*list)) + ".." + std::to_string(std::ranges::max(*list));
}

ProbeModel model_of(const std::vector<Probe>& probes, const GeneratorOptions& options) {
  Features features = plain_features(options);
  for (const Probe& probe : probes) lead_with(probe, features);
  features.lead.reset();
  features.float_type = DType::float32;

  ProbeModel model{{.target = options.target, .devices = options.fixed_devices}};
  Choices choices(0);
  Builder builder(choices, features, model.scenario);
  Grower grower(builder, options.optimize);
  for (const Probe& probe : probes) {
    const Recipe& recipe = all_recipes()[probe.recipe];
    const bool has_helpers = recipe.family >= Family::shape_arithmetic && recipe.family <= Family::ssd;
    const int room = probe.quantised ? nodes_of(probe) + 1 : std::max(recipe.nodes, has_helpers ? 4 : 1);
    choices = Choices(probe.seed, 1);  // so that its operand is the same, whatever stands beside it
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

// Those that show an attribute with a value that no earlier one has.
std::vector<Probe> telling_probes(const ProbeModel& model) {
  std::vector<Probe> telling;
  std::set<std::string> seen;
  for (std::size_t i = 0; i < model.probes.size(); ++i) {
    const std::size_t known = seen.size();
    for (const Attribute& attribute : model.scenario.model.nodes[model.nodes[i]].attributes)
      seen.insert(attribute.name + '=' + value_of(attribute.data));
    if (seen.size() > known) telling.push_back(model.probes[i]);
  }
  return telling;
}

std::vector<Probe> probes_for(std::size_t number, const GeneratorOptions& options, bool is_plain) {
  const Recipe& recipe = all_recipes()[number];
  const Features features = plain_features(options);
  if (!is_offered(recipe, features, options.optimize)) return {};
  Choices choices(number);
  const auto draw = [&](int count, DType dtype, bool quantised) {
    std::vector<Probe> probes;
    for (; count > 0; --count) {
      const std::size_t rank =
          std::clamp<std::size_t>(choices.one_of({1, 2, 3, 4, 4, 5, 5}), recipe.want.rank_from, recipe.want.rank_to);
      probes.push_back({static_cast<std::uint16_t>(number), dtype, static_cast<std::uint8_t>(rank), quantised,
                        static_cast<std::uint32_t>(choices.seed() + 1)});
    }
    return probes;
  };
  const auto dtypes = list_of(types_for(recipe, features.traits));
  std::vector<Probe> probes = draw(2, dtypes[0], false);
  if (is_plain) return probes;
  for (const DType dtype : std::span(dtypes).subspan(1)) probes.append_range(draw(2, dtype, false));
  if (can_quantise(recipe, features, options.optimize)) probes.append_range(draw(3, DType::float32, true));
  // Drawing a node costs far less than having the target prepare it.
  const bool has_attributes =
      recipe.family >= Family::activation || recipe.family == Family::layout || recipe.family == Family::reduction;
  if (has_attributes) probes.append_range(telling_probes(model_of(draw(candidates, dtypes[0], false), options)));
  return probes;
}

}  // namespace

std::size_t probe_model_count() { return all_recipes().size(); }

ProbeModel probe_model(std::size_t number, const GeneratorOptions& options, bool is_plain) {
  return model_of(probes_for(number, options, is_plain), options);
}

}  // namespace fakenpu::generation
