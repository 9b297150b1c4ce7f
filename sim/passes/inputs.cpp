#include "sim/passes/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "sim/base/fail.h"
#include "sim/base/text.h"
#include "sim/graph/declared.h"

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

std::vector<std::string_view> dimension_names(const Model& model) {
  std::vector<std::string_view> names;
  for (const ValueId id : model.main().inputs) {
    const Value& input = model.values[id];
    for (std::size_t axis = 0; input.dims && axis < input.dims->size(); ++axis) {
      const std::string_view symbol = symbol_of(input, axis);
      if (!symbol.empty() && !std::ranges::contains(names, symbol)) names.push_back(symbol);
    }
  }
  return names;
}

Result<> bound_dimension(const Model& model, const InputBounds& entry, NamedDims& named) {
  const std::vector<std::string_view> names = dimension_names(model);
  if (!std::ranges::contains(names, entry.name)) {
    return fail(Status::invalid_input, "bounds of \"{}\": unknown name, no input has such a dimension{}; {}",
                entry.name, did_you_mean(entry.name, names),
                names.empty() ? "the model names none" : fmt::format("the model has {}", fmt::join(names, ", ")));
  }
  named[entry.name] = {entry.dims[0].min, entry.dims[0].max};
  return {};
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
    if (entry.is_dimension) FAKENPU_TRY(bound_dimension(model, entry, named));
  }
  for (const InputBounds& entry : parsed) {
    if (entry.is_dimension) continue;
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

Bounds bounds_that_apply(const Model& model, Bounds bounds) {
  std::erase_if(bounds, [&](const InputBounds& entry) {
    if (entry.is_dimension) return !std::ranges::contains(dimension_names(model), entry.name);
    return std::ranges::none_of(model.main().inputs, [&](ValueId id) { return model.values[id].name == entry.name; });
  });
  return bounds;
}

Bounds bounds_by_input(const Model& model, std::string_view text) {
  Bounds bounds = parse_bounds(text).value_or(Bounds());
  if (std::erase_if(bounds, [](const InputBounds& entry) { return entry.is_dimension; }) == 0) return bounds;
  Symbols symbols;
  const auto facts = input_facts(model, text, symbols);
  bounds.clear();
  for (std::size_t i = 0; facts && i < facts->size(); ++i) {
    const Value& input = model.values[model.main().inputs[i]];
    if (!(*facts)[i].dims) continue;
    InputBounds entry{input.name};
    bool is_narrowed = !input.dims;
    for (const Dim& dim : *(*facts)[i].dims) {
      is_narrowed = is_narrowed || (dim.is_bounded() && !(*input.dims)[entry.dims.size()].size);
      entry.dims.push_back({dim.min, dim.max});
    }
    if (is_narrowed) bounds.push_back(std::move(entry));
  }
  return bounds;
}

void declare_fixed_sizes(Value& input, const Facts& facts) {
  if (!facts.dims) return;
  if (!input.dims) input.dims.emplace(facts.dims->size());
  for (std::size_t axis = 0; axis < facts.dims->size(); ++axis) {
    if ((*facts.dims)[axis].is_fixed()) (*input.dims)[axis] = {.size = (*facts.dims)[axis].min};
  }
}

}  // namespace fakenpu
