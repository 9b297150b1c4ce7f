#include "fuzz/generate/generator.h"

#include <algorithm>

#include "fuzz/generate/around.h"
#include "fuzz/generate/declarations.h"
#include "fuzz/generate/devices.h"
#include "fuzz/generate/grower.h"
#include "fuzz/generate/inner_outputs.h"
#include "fuzz/generate/misfits.h"
#include "fuzz/generate/recipes.h"
#include "fuzz/generate/sessions.h"

namespace fakenpu {
namespace generation {
namespace {

// Short, exact or ample. Where the data decides the size, a guess inside its range stands for exact.
std::size_t draw_capacity(Builder& builder, const Operand& output, int run) {
  Choices& choices = builder.choices;
  const Extents dims = can_feed(output.dims) ? extents_of(builder.sizes.shape_in_run(output.dims, run)) : output.dims;
  const auto bytes_of = [&](int elements) { return *byte_size(output.dtype, {elements}); };
  const auto most = static_cast<int>(elements_max(dims));
  const std::size_t exact = bytes_of(choices.between(static_cast<int>(elements_min(dims)), most));
  const std::size_t ample = bytes_of(most) + 8;
  return choices.one_of<std::size_t>(
      {exact, exact, exact, ample, ample, ample, exact - (exact > 0 ? 1 : 0), exact / 4});
}

void draw_caller_buffers(Builder& builder, std::span<const Operand> outputs, Scenario& scenario) {
  for (int run = 0; run < builder.features.runs; ++run) {
    for (int left = builder.choices.between(0, 2); left > 0; --left) {
      const Operand& output = builder.choices.element(outputs);
      const std::size_t capacity = draw_capacity(builder, output, run);
      scenario.runs[run].output_capacity[scenario.model.values[output.id].name] = capacity;
    }
  }
}

// Tiny, so that retries soon reach it. At times it is just what the largest tensor can need, or less.
std::size_t draw_tensor_limit(Builder& builder) {
  Choices& choices = builder.choices;
  const std::size_t largest = std::max<std::size_t>(builder.largest_tensor(), 8);
  const bool is_tight =
      builder.features.traits.limits == Support::yes && !builder.features.plain_dag && choices.one_in(16);
  if (is_tight) return choices.one_of({largest, largest, largest - 1, largest / 2});
  return std::max(largest, choices.one_of<std::size_t>({4096, 4096, 5000, 16384}));
}

void draw_model(Choices& choices, const Features& features, const GeneratorOptions& options, Scenario& scenario) {
  Builder builder(choices, features, scenario);
  if (features.plain_dag && features.ops.empty()) {
    for (int left = choices.between(1, 3); left > 0; --left) builder.input(DType::float32, {Extent::fixed(3)});
  } else if (features.nodes == 0) {
    builder.input({});
  }
  Grower(builder, options.optimize).grow(features.nodes);
  const std::vector<Operand> outputs = builder.finish();
  if (features.caller_buffers) draw_caller_buffers(builder, outputs, scenario);
  if (features.misfits) draw_misfit(choices, features.traits, scenario);
  // With less declared, a misfit would get into the model.
  if (!features.misfits) vary_declarations(choices, features.traits, scenario);
  if (features.iterations_max != 0) scenario.options.max_loop_iterations = features.iterations_max;
  scenario.options.max_tensor_bytes = draw_tensor_limit(builder);
}

Scenario draw_scenario(Choices choices, const GeneratorOptions& options, const Operators& operators) {
  const Features features = draw_features(choices, options);
  Scenario scenario;
  scenario.target = options.target;
  scenario.optimize = options.optimize;
  if (options.around) {
    const Options& given = options.around->options;
    scenario.model = options.around->model;
    scenario.options = {.max_tensor_bytes = given.max_tensor_bytes,
                        .max_loop_iterations = given.max_loop_iterations,
                        .bounds = given.bounds};
    scenario.runs = draw_runs_around(choices, features, *options.around, options.input_rules.get(), operators);
    if (features.traits.rounding == Rounding::float16) draw_inner_outputs(choices, operators, scenario);
  } else {
    draw_model(choices, features, options, scenario);
  }
  draw_devices(choices, features, options, scenario);
  if (options.fixed_devices.empty()) thin_out_half_precision(choices, options.input_rules.get(), scenario.devices);
  draw_session(choices, features.traits, options, scenario);
  if (!features.traits.partitioners.empty()) scenario.partitioner = choices.element(features.traits.partitioners);
  return scenario;
}

}  // namespace
}  // namespace generation

Scenario generate(std::uint64_t seed, std::uint64_t index, const GeneratorOptions& options,
                  const Operators& operators) {
  return generation::draw_scenario(generation::Choices(seed, index), options, operators);
}

Scenario generate(std::span<const std::uint8_t> bytes, const GeneratorOptions& options, const Operators& operators) {
  return generation::draw_scenario(generation::Choices(bytes), options, operators);
}

std::vector<std::string_view> generated_operators() {
  std::vector<std::string_view> ops;
  for (const generation::Recipe& recipe : generation::all_recipes()) ops.push_back(recipe.op);
  std::ranges::sort(ops);
  ops.erase(std::unique(ops.begin(), ops.end()), ops.end());
  return ops;
}

}  // namespace fakenpu
