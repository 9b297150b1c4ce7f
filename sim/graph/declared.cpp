#include "sim/graph/declared.h"

#include <algorithm>

namespace fakenpu {

Facts declared_facts(const Value& value) {
  Facts facts;
  facts.dtype = value.dtype;
  for (const Value& part : value.parts) facts.parts.push_back(declared_facts(part));
  if (!value.dims || is_container(value.dtype)) return facts;
  Dims& dims = facts.dims.emplace();
  for (const DeclaredDim& dim : *value.dims) dims.push_back(dim.size ? Dim::fixed(*dim.size) : Dim());
  return facts;
}

Dim dim_named(std::string_view symbol, const Model& model, const Node& node, std::span<const Facts* const> operands) {
  for (std::size_t i = 0; !symbol.empty() && i < node.inputs.size(); ++i) {
    if (operands[i] == nullptr) continue;
    const auto& declared = model.values[node.inputs[i]].dims;
    const auto& dims = operands[i]->dims;
    if (!declared || !dims || declared->size() != dims->size()) continue;
    const auto found = std::ranges::find(*declared, symbol, &DeclaredDim::symbol);
    if (found != declared->end()) return (*dims)[found - declared->begin()];
  }
  return {};
}

bool has_whole_type(const Value& value) {
  if (!is_container(value.dtype)) return value.dtype != DType::undefined;
  return value.parts.size() == (value.dtype == DType::map ? 2 : 1) && std::ranges::all_of(value.parts, has_whole_type);
}

const Value* type_of_empty_optional(const Model& model, const Node& node) {
  if (!node.is("Optional") || node.input(0) || node.outputs.empty() || !node.outputs[0]) return nullptr;
  const Value& output = model.values[node.outputs[0]];
  return output.dtype == DType::optional && has_whole_type(output) ? output.parts.data() : nullptr;
}

}  // namespace fakenpu
