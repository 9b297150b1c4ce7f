#include <fmt/format.h>

#include <algorithm>

#include "fuzz/properties/properties.h"
#include "sim/graph/walk.h"
#include "sim/passes/bounds.h"
#include "sim/passes/inputs.h"

// The right status is of little use without the node or the input that caused it.
namespace fakenpu::planner {
namespace {

Judgement names_an_unclaimed_node(const Evidence& evidence, const std::string& message) {
  const Model& model = evidence.planning->program.model;
  for (const NodeId node : model.nodes.ids()) {
    if (message.contains(describe(model, node))) return std::nullopt;
  }
  return broken("cause not named", "prepare is unsupported, but names no node: {}", message);
}

Judgement names_the_stray_size(const Evidence& evidence, std::size_t run, const std::string& message) {
  const Model& model = evidence.scenario.model;
  for (const InputBounds& entry : bounds_by_input(model, evidence.scenario.options.bounds)) {
    const auto is_it = [&](ValueId input) { return model.values[input].name == entry.name; };
    const Shape& shape =
        evidence.truths[run].reference.values[*std::ranges::find_if(model.main().inputs, is_it)].shape();
    if (shape.size() != entry.dims.size()) return std::nullopt;
  }
  for (const ValueId input : model.main().inputs) {
    const Shape& shape = evidence.truths[run].reference.values[input].shape();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (message.contains(fmt::format("\"{}\" axis {} is {},", model.values[input].name, axis, shape[axis])))
        return std::nullopt;
    }
  }
  return broken("cause not named", "run {} is out of bounds, but names no input with its axis and size: {}", run + 1,
                message);
}

}  // namespace

Judgement errors_name_their_causes(const Evidence& evidence) {
  const std::optional<Error>& refusal = evidence.planning->error;
  if (refusal && refusal->status == Status::unsupported) return names_an_unclaimed_node(evidence, refusal->message);
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    const Truth& truth = evidence.truths[run];
    const std::optional<Error>& error = evidence.observation.runs[run].error;
    if (!truth.outside_bounds || truth.goes_to_host || status_of(error) != Status::out_of_bounds) continue;
    if (auto finding = names_the_stray_size(evidence, run, error->message)) return finding;
  }
  return std::nullopt;
}

}  // namespace fakenpu::planner
