#include "drivers_fake/contract.h"

#include <fmt/format.h>

#include <algorithm>

#include "drivers_fake/slots.h"
#include "sim/base/enum_names.h"
#include "sim/graph/walk.h"

namespace fakenpu {

std::optional<std::string> breach_in(const CompileRequest& request, std::span<const NodeId> claimed) {
  const Model& model = request.model;
  if (request.outputs.empty()) return "empty step: a step with no outputs";
  Slots available;
  for (const ValueId input : request.inputs) available.add(input);
  for (const Constant& constant : request.constants) {
    if (constant.tensor) available.add(constant.value);
  }
  const std::size_t handed_in = available.size();
  for (const NodeId node : request.nodes) {
    if (!std::ranges::binary_search(claimed, node)) return "unclaimed node: " + describe(model, node);
    ValueId missing;
    for_each_read(model.nodes[node], [&](ValueId value) {
      if (!available.find(value)) missing = value;
    });
    if (missing) return fmt::format("missing operand: \"{}\" of {}", model.values[missing].name, describe(model, node));
    for (const ValueId output : model.nodes[node].outputs) available.add(output);
  }
  for (const ValueId output : request.outputs) {
    if (const auto slot = available.find(output); !slot || *slot < handed_in)
      return fmt::format("foreign output: no node of the step writes \"{}\"", model.values[output].name);
  }
  return std::nullopt;
}

std::optional<std::string> breach_in(std::span<const Tensor* const> tensors, std::span<const ValueId> inputs,
                                     const Model& model, const ValueFacts& facts, const DeviceInfo& device) {
  if (tensors.size() != inputs.size())
    return fmt::format("missing input: {} tensors for {} inputs", tensors.size(), inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::string& name = model.values[inputs[i]].name;
    const Tensor* tensor = tensors[i];
    if (tensor == nullptr || !*tensor) return fmt::format("missing input: \"{}\" has no value", name);
    const Facts& compiled = facts[inputs[i]];
    if (tensor->dtype() != compiled.dtype || !compiled.admits(tensor->shape())) {
      return fmt::format("wrong input: \"{}\" is {}{}, but was compiled as {}", name, name_of(tensor->dtype()),
                         to_string(tensor->shape()), to_string(compiled));
    }
    if (const auto objection = shape_objection(device, tensor->shape()))
      return fmt::format("shape past a limit: \"{}\" {}", name, *objection);
  }
  return std::nullopt;
}

}  // namespace fakenpu
