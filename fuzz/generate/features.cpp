#include "fuzz/generate/features.h"

#include <algorithm>

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

constexpr unsigned bit(Family family) { return 1U << static_cast<int>(family); }

int draw_node_count(Choices& choices, const GeneratorOptions& options, bool plain_dag) {
  if (options.nodes) return choices.between(options.nodes->min, options.nodes->max);
  // Faults of runtimes need few nodes. Those of partitioners need a rare pattern, which large graphs hold more often.
  if (plain_dag && options.heuristic) return 41 - choices.mostly_low(1, 39);
  return choices.one_in(24) ? 1 : choices.mostly_low(2, 24);
}

bool has(Support support) { return support == Support::yes; }

// The families that need control flow or an element type that the target lacks.
unsigned families_ruled_out(const Traits& traits) {
  const auto lacks = [&](DType dtype) {
    return !traits.dtypes.empty() && !std::ranges::contains(traits.dtypes, dtype);
  };
  unsigned families = traits.control_flow ? 0 : bit(Family::control_flow);
  if (lacks(DType::boolean)) families |= bit(Family::logic) | bit(Family::control_flow);
  if (lacks(DType::int64))
    families |= bit(Family::data_dependent) | bit(Family::shape_arithmetic) | bit(Family::control_flow);
  if (lacks(DType::uint8) || lacks(DType::int8)) families |= bit(Family::quantised);
  return families;
}

unsigned draw_families(Choices& choices, const Features& features) {
  unsigned families = 0;
  const auto draw = [&](Family family, std::size_t percent) { families |= choices.percent(percent) ? bit(family) : 0; };
  draw(Family::arithmetic, 90);
  draw(Family::logic, 25);
  draw(Family::constants, 20);
  draw(Family::layout, 50);
  draw(Family::reduction, 30);
  draw(Family::data_dependent, 35);
  draw(Family::shape_arithmetic, 25);
  draw(Family::control_flow, 25);
  draw(Family::quantised, 15);
  draw(Family::activation, features.own_kernels ? 25 : 12);
  draw(Family::layers, features.own_kernels ? 25 : 8);
  // A target with kernels of its own takes long over any case.
  if (features.own_kernels) draw(Family::long_tail, 15);
  if (has(features.traits.ssd_operators)) draw(Family::ssd, 15);
  return families & ~families_ruled_out(features.traits);
}

void draw_types(Choices& choices, Features& features) {
  using enum DType;
  const Types available = types_of(features.traits);
  const DType wanted = choices.one_in(6) ? choices.one_of({float16, float16, float64, bfloat16}) : float32;
  features.float_type = (available & only(wanted)) != 0 ? wanted : float32;
  features.types |= only(features.float_type) | (choices.one_in(8) ? any_type | nibbles : 0);
  features.types &= available;
}

// A recipe and a type, each as likely as any other, however rare the family's own draws would make them.
std::optional<Probe> draw_lead(Choices& choices, const Features& features, bool optimize) {
  if (features.steering != nullptr && !features.steering->favoured.empty())
    return choices.element(choices.element(features.steering->favoured));
  const bool is_listed = !features.ops.empty();
  if (!is_listed && !choices.percent(features.own_kernels ? 60 : 12)) return std::nullopt;
  const bool affords_foreign = is_listed || features.own_kernels || choices.one_in(6);
  const std::vector<Recipe>& recipes = all_recipes();
  for (std::size_t tries = 0, first = choices.below(recipes.size()); tries < recipes.size(); ++tries) {
    // A stride that is prime visits all, without favouring those that follow a gap.
    const std::size_t at = (first + tries * 1009) % recipes.size();
    const Recipe& recipe = recipes[at];
    const bool is_foreign = recipe.family == Family::long_tail;
    if (!is_offered(recipe, features, optimize) || (is_foreign && !affords_foreign)) continue;
    if (!is_listed && !features.own_kernels && is_foreign != affords_foreign) continue;
    // Our own runtime has little to get wrong about a foreign operator, unless it has a rule for its shape.
    if (!is_listed && !features.own_kernels && is_foreign && recipe.weight == 1 && !choices.one_in(3)) continue;
    const auto dtypes = list_of(types_for(recipe, features.traits));
    const bool is_usual = std::ranges::contains(dtypes, DType::float32) && choices.one_in(3);
    const DType dtype = is_usual ? DType::float32 : choices.element(dtypes);
    const bool quantised = dtype == DType::float32 && can_quantise(recipe, features, optimize) && choices.one_in(5);
    return Probe{static_cast<std::uint16_t>(at), dtype, any_rank, quantised};
  }
  return std::nullopt;
}

// Large in one way, since faults of size rarely need two.
void draw_size(Choices& choices, const GeneratorOptions& options, Features& features) {
  const std::size_t kind = choices.below(600);
  if (kind < 7) {
    features.large_elements = kind == 0 ? 1 << 18 : 1 << 14;  // in float32, a megabyte and 64 KiB
    features.runs = std::min(features.runs, 2);
    features.families &= ~bit(Family::control_flow);
  } else if (kind < 11 && !options.nodes) {
    const bool is_wide = kind < 9;  // then dozens of values cross a boundary, and else there are hundreds of steps
    features.nodes = is_wide ? choices.between(70, 160) : choices.mostly_low(200, 700);
    features.form = is_wide ? Form::wide : Form::chain;
    features.families = (features.families | bit(Family::arithmetic)) & ~bit(Family::long_tail);
    features.runs = 1;
  }
}

void draw_graph(Choices& choices, Features& features) {
  // An adapter that lists its operators translates one form of each.
  if (features.traits.operators.empty() && choices.one_in(2)) features.opset = choices.between(11, 24);
  features.families = draw_families(choices, features);
  draw_types(choices, features);
  if (features.float_type == DType::bfloat16 && features.traits.operators.empty())
    features.opset = std::max(features.opset, bfloat16_opset);
  features.constant_operands = choices.one_in(5);
  features.overridable = choices.one_in(5);
  features.fed_indices = choices.one_in(10);
  features.dead_nodes = choices.one_in(6);
  features.odd_outputs = choices.one_in(8);
  features.nested_names = choices.one_in(5);
  features.named_nodes = choices.one_in(8);
  if (has(features.traits.limits) && features.has(Family::control_flow) && choices.one_in(6)) {
    features.iterations_max = choices.between(3, 4);
  }
}

void draw_inputs(Choices& choices, Features& features) {
  features.runs = choices.one_of({1, 1, 2, 2, 2, 3, 4});
  features.dynamic_inputs = choices.one_in(2);
  features.bounds = choices.percent(features.dynamic_inputs ? 55 : 5);
  features.empty_tensors = choices.one_in(5);
  features.long_axes = choices.one_in(10);
  if (features.long_axes || features.has(Family::layers) || features.has(Family::long_tail))
    features.elements_max = 512;
  // Whole numbers would saturate most activations.
  if (features.has(Family::activation) || features.has(Family::long_tail)) features.whole_numbers &= choices.one_in(2);
  features.zeros = choices.percent(features.has(Family::data_dependent) ? 50 : 5);
  features.misfits = has(features.traits.checks_inputs) && choices.one_in(20);
  features.caller_buffers = has(features.traits.caller_buffers) && choices.one_in(5);
}

void draw_environment(Choices& choices, Features& features) {
  // Without a fallback, a failure ends the case before it can show anything else.
  const bool recovers = has(features.traits.falls_back);
  features.faults = choices.percent(recovers ? 40 : 15);
  features.costs = choices.one_in(3);
  features.cpu_modes = choices.one_in(recovers ? 4 : 8);
  features.shape_rules = choices.percent(40);
  features.device_limits = choices.one_in(recovers ? 5 : 10);
  features.operand_rules = choices.one_in(6);
}

// Some behaviours show only when several features meet, which independent draws make rare. Pairs of them would be
// rarer still.
void draw_emphasis(Choices& choices, Features& features) {
  if (choices.one_in(10)) {
    features.preprocessing = features.dynamic_inputs = features.shape_rules = true;
    features.families |= bit(Family::reduction);
  }
  if (choices.one_in(10)) features.dynamic_inputs = features.bounds = features.shape_rules = true;
  if (choices.one_in(20)) features.dynamic_inputs = features.empty_tensors = features.device_limits = true;
}

}  // namespace

int nodes_of(const Probe& probe) {
  constexpr int conversions = 6;  // to levels and back, for two operands and the result
  return all_recipes()[probe.recipe].nodes + (probe.quantised ? conversions : 0);
}

Types types_of(const Traits& traits) {
  Types types = traits.dtypes.empty() ? any_type | nibbles : 0;
  for (const DType dtype : traits.dtypes) types |= only(dtype);
  return (types & (any_type | nibbles)) | only(DType::float32);  // recipes count on that one
}

Features plain_features(const GeneratorOptions& options) {
  const Traits& traits = options.traits ? *options.traits : native_traits();
  const bool own_kernels = traits.rounding != Rounding::exact;
  return {.traits = traits,
          .ops = options.ops.empty() ? traits.operators : options.ops,
          .own_kernels = own_kernels,
          .whole_numbers = own_kernels,
          .types = usual_types & types_of(traits)};
}

void lead_with(const Probe& probe, Features& features) {
  const Recipe& recipe = all_recipes()[probe.recipe];
  features.lead = probe;
  features.types |= only(probe.dtype);
  if (is_float(probe.dtype)) features.float_type = probe.dtype;
  if (probe.dtype == DType::bfloat16) features.opset = std::max(features.opset, bfloat16_opset);
  if (bits_of(probe.dtype) < 32 && is_integer(probe.dtype)) features.opset = std::max(features.opset, 21);
  features.opset = std::clamp(features.opset, recipe.since, recipe.until);
  if (recipe.want.channels || recipe.family == Family::long_tail) features.elements_max = 512;
}

Features draw_features(Choices& choices, const GeneratorOptions& options) {
  Features features = plain_features(options);
  const Traits& traits = features.traits;
  features.plain_dag = !options.around && choices.percent(options.heuristic ? 75 : 6);
  features.nodes = draw_node_count(choices, options, features.plain_dag);
  features.branch_count = choices.between(2, 4);
  features.inner_outputs = choices.one_in(features.plain_dag ? 4 : 2);
  features.device_memory = traits.device_memory && choices.one_in(2);
  if (features.plain_dag) {
    features.form = choices.one_of({Form::local, Form::local, Form::wide, Form::wide, Form::branches, Form::chain});
    features.families = bit(Family::arithmetic);
    features.costs = choices.one_in(8);
    return features;
  }
  features.form = choices.one_of({Form::chain, Form::chain, Form::branches, Form::branches, Form::local, Form::wide});
  draw_graph(choices, features);
  draw_inputs(choices, features);
  if (!options.around) {
    // Some cases go unsteered, since a probe can miss what a target takes.
    if (options.steering && !choices.one_in(8)) features.steering = options.steering.get();
    if (const std::optional<Probe> lead = draw_lead(choices, features, options.optimize)) {
      lead_with(*lead, features);
      if (!options.nodes) features.nodes = std::max(features.nodes, nodes_of(*lead));
    }
    draw_size(choices, options, features);
  }
  draw_environment(choices, features);
  draw_emphasis(choices, features);
  features.bounds &= traits.bounds != BoundsCheck::unstated;
  features.cpu_modes &= has(traits.cpu_switches);
  features.faults &= has(traits.fake_devices);
  features.device_limits &= has(traits.fake_devices);
  features.point_bounds = features.bounds && choices.one_in(5);
  features.strays = features.bounds && choices.one_in(2);
  return features;
}

}  // namespace fakenpu::generation
