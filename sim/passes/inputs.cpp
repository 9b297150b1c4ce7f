#include "sim/passes/inputs.h"

#include <algorithm>
#include <map>

#include "sim/base/fail.h"
#include "sim/base/text.h"
#include "sim/graph/declared.h"
#include "sim/passes/bounds.h"

namespace fakenpu {
namespace {

using NamedDims = std::map<std::string_view, Dim>;

std::string_view symbol_of(const Value& input, std::size_t axis) {
  return input.dims && !(*input.dims)[axis].size ? std::string_view((*input.dims)[axis].symbol) : std::string_view();
}

Result<std::size_t> find_input(const Model& model, std::string_view name) {
  std::vector<std::string_view> names;
  for (const ValueId input : model.main().inputs) names.emplace_back(model.values[input].name);
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  return fail(Status::invalid_input, "bounds of \"{}\": unknown name, the model has no such input{}", name,
              did_you_mean(name, names));
}

Result<> narrow(const Value& input, const InputBounds& bounds, Facts& facts, NamedDims& named) {
  if (is_container(input.dtype))
    return fail(Status::invalid_input, "bounds of \"{}\": it is {}, and no tensor", input.name, to_string(facts));
  if (!facts.dims) facts.dims.emplace(bounds.dims.size());
  if (facts.dims->size() != bounds.dims.size()) {
    return fail(Status::invalid_input, "bounds of \"{}\": wrong rank, {} given but the input has rank {}", input.name,
                bounds.dims.size(), facts.dims->size());
  }
  for (std::size_t axis = 0; axis < bounds.dims.size(); ++axis) {
    const Dim wanted{bounds.dims[axis].min, bounds.dims[axis].max};
    Dim& dim = (*facts.dims)[axis];
    if (dim.is_fixed() && dim != wanted) {
      return fail(Status::invalid_input,
                  "bounds of \"{}\": {} on axis {} conflicts with the model's fixed dimension {}", input.name,
                  to_string(wanted), axis, dim.min);
    }
    dim = wanted;
    const std::string_view symbol = symbol_of(input, axis);
    if (symbol.empty()) continue;
    Dim& shared = named[symbol];
    if (wanted.min > shared.max || wanted.max < shared.min) {
      return fail(Status::invalid_input,
                  "bounds of \"{}\": {} on axis {} conflicts with {}, given for the same dimension {}", input.name,
                  to_string(wanted), axis, to_string(shared), symbol);
    }
    shared = {std::max(shared.min, wanted.min), std::min(shared.max, wanted.max)};
  }
  return {};
}

}  // namespace

Result<std::vector<Facts>> input_facts(const Model& model, std::string_view bounds, Symbols& symbols) {
  const std::vector<ValueId>& inputs = model.main().inputs;
  std::vector<Facts> facts;
  facts.reserve(inputs.size());
  for (const ValueId input : inputs) facts.push_back(declared_facts(model.values[input]));

  NamedDims named;
  FAKENPU_LET(parsed, parse_bounds(bounds));
  for (const InputBounds& entry : parsed) {
    FAKENPU_LET(position, find_input(model, entry.name));
    FAKENPU_TRY(narrow(model.values[inputs[position]], entry, facts[position], named));
  }

  for (std::size_t i = 0; i < inputs.size(); ++i) {
    for (std::size_t axis = 0; facts[i].dims && axis < facts[i].dims->size(); ++axis) {
      Dim& dim = (*facts[i].dims)[axis];
      const std::string_view symbol = symbol_of(model.values[inputs[i]], axis);
      Dim& source = symbol.empty() ? dim : named[symbol];
      if (!source.product) source = symbols.add(source.min, source.max);
      dim = source;
    }
  }
  return facts;
}

}  // namespace fakenpu
