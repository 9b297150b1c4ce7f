#include "fuzz/campaign/input_obstacles.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "fuzz/properties/undefined.h"
#include "sim/graph/walk.h"
#include "support/yaml/write.h"

namespace fakenpu {
namespace {

using generation::ValueRule;
using generation::ValueRules;

bool has_no_elements(const Tensor& tensor) { return tensor && tensor.size() == 0 && !is_container(tensor.dtype()); }

// The inputs that the node depends on. Integers come first, since they are the ones that can be out of range.
std::vector<const Input*> inputs_behind(const Model& model, NodeId node, const Run& run) {
  IdVector<ValueId, bool> is_behind(model.values.size());
  const auto mark_reads = [&](const Node& reader) { for_each_read(reader, [&](ValueId id) { is_behind[id] = true; }); };
  const auto holds_node = [&](GraphId body) { return std::ranges::contains(nested_nodes(model, body), node); };
  for (const NodeId id : model.main().nodes | std::views::reverse) {
    const Node& other = model.nodes[id];
    const bool feeds = std::ranges::any_of(other.outputs, [&](ValueId out) -> bool { return out && is_behind[out]; });
    if (id == node || feeds || std::ranges::any_of(bodies(other), holds_node)) mark_reads(other);
  }
  std::vector<const Input*> inputs;
  for (const ValueId id : model.main().inputs) {
    const auto input = std::ranges::find(run.inputs, model.values[id].name, &Input::name);
    if (is_behind[id] && input != run.inputs.end()) inputs.push_back(&*input);
  }
  std::ranges::stable_partition(inputs, [](const Input* input) { return is_integer(input->tensor.dtype()); });
  return inputs;
}

// Sizes, counts and steps that the graph does not explain are mostly valid as 1 or as 0.
std::vector<ValueRule> rules_for_input(const Tensor& given, Obstacle::Kind kind) {
  using enum ValueRule;
  const bool has_fractions = is_float(given.dtype());
  if (is_host_only(given.dtype())) return {};
  if (kind == Obstacle::Kind::not_a_number)
    return has_fractions ? std::vector{positive, fractions} : std::vector<ValueRule>();
  // One number for all of the data would test less than an output that is at times empty.
  if (kind == Obstacle::Kind::empty_output && (has_fractions || given.rank() > 1)) return {};
  std::vector<ValueRule> rules;
  if (has_fractions && given.rank() > 1 && given.shape().back() == 4) rules.push_back(boxes);
  if (is_integer(given.dtype()) || given.size() <= limits::rank) rules.insert(rules.end(), {ones, zeros});
  return rules;
}

}  // namespace

bool gives_all_outputs(const Model& model, const Reference& reference) {
  return !reference.misfit &&
         std::ranges::all_of(model.main().outputs, [&](ValueId id) { return bool(reference.values[id]); });
}

std::optional<Obstacle> first_obstacle(const Model& model, const Reference& reference) {
  if (!gives_all_outputs(model, reference)) {
    if (reference.failures.empty()) return std::nullopt;
    return Obstacle{Obstacle::Kind::failure, reference.failures[0].node, reference.failures[0].error};
  }
  const auto any_of = [&](const auto& values, auto holds) {
    return std::ranges::any_of(values, [&](ValueId value) { return value && holds(reference.values[value]); });
  };
  const bool has_empty_output = any_of(model.main().outputs, has_no_elements);
  // A NaN that a Where leaves out does no harm.
  const IdVector<ValueId, NodeId> undefined = undefined_causes(model, reference);
  const bool nan_matters = any_of(model.main().outputs, has_nan) ||
                           std::ranges::any_of(model.main().outputs, [&](ValueId id) { return bool(undefined[id]); });
  for (const NodeId id : nested_nodes(model)) {
    if (nan_matters && any_of(model.nodes[id].outputs, has_nan))
      return Obstacle{Obstacle::Kind::not_a_number, id, {Status::invalid_input, "it gives NaN"}};
    if (has_empty_output && !model.nodes[id].is("Constant") && any_of(model.nodes[id].outputs, has_no_elements))
      return Obstacle{Obstacle::Kind::empty_output, id, {Status::invalid_input, "it gives no elements"}};
  }
  return std::nullopt;
}

std::size_t sound_values(const Reference& reference) {
  return std::ranges::count_if(reference.values, [](const Tensor& one) { return one.size() > 0 && !has_nan(one); });
}

std::vector<ValueRules> rules_to_try(const Model& model, const Run& run, const Obstacle& obstacle,
                                     const ValueFacts* facts) {
  std::vector<ValueRules> alone;
  for (const Input* input : inputs_behind(model, obstacle.node, run)) {
    const bool indexes = facts != nullptr && generation::role_by_name(model, *input, *facts).indices;
    if (!input->seed || (indexes && obstacle.kind == Obstacle::Kind::empty_output)) continue;
    for (const ValueRule rule : rules_for_input(input->tensor, obstacle.kind)) alone.push_back({{input->name, rule}});
  }
  // Two inputs may have to change together, as the start and the end of a Slice do.
  constexpr std::size_t paired_max = 4;
  std::vector<ValueRules> all = alone;
  for (std::size_t second = 0; second < std::min(alone.size(), paired_max); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      ValueRules both = alone[first];
      if (both.insert(*alone[second].begin()).second) all.push_back(std::move(both));
    }
  }
  return all;
}

std::string describe_obstacle(const Model& model, const Run& run, const Obstacle& obstacle) {
  std::string text = fmt::format("{}: {}", describe(model, obstacle.node), obstacle.error.message);
  const std::vector<const Input*> behind = inputs_behind(model, obstacle.node, run);
  if (behind.empty()) return text;
  std::vector<std::string> names;
  for (const Input* input : behind | std::views::take(4)) names.push_back(fmt::format("\"{}\"", input->name));
  std::string entries;
  for (const Input& input : run.inputs) {
    if (is_container(input.tensor.dtype())) {
      entries += fmt::format("\n        {}: {{items: [...]}}", yaml::quote(input.name));
      continue;
    }
    const bool is_suspect = std::ranges::contains(behind, &input) &&
                            (is_integer(input.tensor.dtype()) || !is_integer(behind[0]->tensor.dtype()));
    entries += fmt::format("\n        {}: {{shape: {}, {}}}", yaml::quote(input.name), to_string(input.tensor.shape()),
                           is_suspect || !input.seed ? "values: [...]" : "seed: 1");
  }
  return fmt::format(
      "{}\n  That node depends on the input{} {}{}. Give --model a scenario with shapes and values that work:\n"
      "    runs:\n    - inputs:{}",
      text, behind.size() > 1 ? "s" : "", fmt::join(names, ", "), behind.size() > names.size() ? " and others" : "",
      entries);
}

}  // namespace fakenpu
