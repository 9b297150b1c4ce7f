#include "drivers_fake/contract.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "sim/base/enum_names.h"
#include "sim/graph/walk.h"

namespace fakenpu {

std::optional<std::string> breach_in(const CompileRequest& request, std::span<const NodeId> claimed) {
  const Model& model = request.model;
  if (request.outputs.empty()) return "empty step: a step with no outputs";
  std::unordered_set<std::size_t> handed_in;
  std::unordered_set<std::size_t> written;
  for (const ValueId input : request.inputs) handed_in.insert(input.index());
  for (const Constant& constant : request.constants) {
    if (constant.tensor) handed_in.insert(constant.value.index());
  }
  for (const NodeId node : request.nodes) {
    if (!std::ranges::binary_search(claimed, node)) return "unclaimed node: " + describe(model, node);
    ValueId missing;
    for_each_read(model.nodes[node], [&](ValueId value) {
      if (!written.contains(value.index()) && !handed_in.contains(value.index())) missing = value;
    });
    if (missing) return fmt::format("missing operand: \"{}\" of {}", model.values[missing].name, describe(model, node));
    for (const ValueId output : model.nodes[node].outputs) written.insert(output.index());
  }
  for (const ValueId output : request.outputs) {
    if (!written.contains(output.index()))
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
    // Written out here, since the runtime's own test of these limits is what is being checked.
    for (const std::int64_t size : tensor->shape()) {
      if ((device.max_dim && size > *device.max_dim) || (size == 0 && !device.empty_tensors))
        return fmt::format("shape past a limit: \"{}\" is {}", name, to_string(tensor->shape()));
    }
  }
  return std::nullopt;
}

}  // namespace fakenpu
