#include "fuzz/generate/features.h"

#include <algorithm>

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
  // Network operators have no built-in kernels, which would slow a target that is otherwise fast.
  if (features.own_kernels) draw(Family::network, 6);
  if (has(features.traits.ssd_operators)) draw(Family::ssd, 15);
  return families & ~families_ruled_out(features.traits);
}

void draw_graph(Choices& choices, Features& features) {
  features.opset = choices.one_of({21, 21, 21, 21, 21, 21, 18, 14});
  features.families = draw_families(choices, features);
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
  features.large_tensors = choices.one_in(10);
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

Features draw_features(Choices& choices, const GeneratorOptions& options) {
  const Traits& traits = options.traits ? *options.traits : native_traits();
  Features features{.traits = traits,
                    .ops = options.ops.empty() ? traits.operators : options.ops,
                    .own_kernels = traits.rounding != Rounding::exact};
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
  if (!features.ops.empty()) features.opset = 21;  // older ones lack some operators
  draw_inputs(choices, features);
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
