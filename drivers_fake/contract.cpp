#include "drivers_fake/contract.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/enum_names.h"
#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

// When each value of a step becomes available: 0 for what is handed in, else one past its node's position.
class Availability {
 public:
  explicit Availability(const CompileRequest& request) {
    for (const ValueId input : request.inputs) entries_.push_back({input, 0});
    for (const Constant& constant : request.constants) {
      if (constant.tensor) entries_.push_back({constant.value, 0});
    }
    for (std::size_t i = 0; i < request.nodes.size(); ++i) {
      for (const ValueId output : request.model.nodes[request.nodes[i]].outputs) entries_.push_back({output, i + 1});
    }
    std::ranges::sort(entries_, {}, &Entry::value);
  }

  std::optional<std::size_t> from(ValueId value) const {
    const Entry* entry = std::ranges::lower_bound(entries_, value, {}, &Entry::value);
    return entry != entries_.end() && entry->value == value ? std::optional(entry->from) : std::nullopt;
  }

 private:
  struct Entry {
    ValueId value;
    std::size_t from;
  };
  SmallVector<Entry, 32> entries_;
};

}  // namespace

std::optional<std::string> breach_in(const CompileRequest& request, std::span<const NodeId> claimed) {
  const Model& model = request.model;
  if (request.outputs.empty()) return "empty step: a step with no outputs";
  const Availability available(request);
  for (std::size_t i = 0; i < request.nodes.size(); ++i) {
    const NodeId node = request.nodes[i];
    if (!std::ranges::binary_search(claimed, node)) return "unclaimed node: " + describe(model, node);
    ValueId missing;
    for_each_read(model.nodes[node], [&](ValueId value) {
      if (available.from(value).value_or(SIZE_MAX) > i) missing = value;
    });
    if (missing) return fmt::format("missing operand: \"{}\" of {}", model.values[missing].name, describe(model, node));
  }
  for (const ValueId output : request.outputs) {
    if (available.from(output).value_or(0) == 0)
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
