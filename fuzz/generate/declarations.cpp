#include "fuzz/generate/declarations.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sim/passes/bounds.h"

namespace fakenpu::generation {
namespace {

const std::vector<DeclaredDim>& declared_dims(const Model& model, const InputBounds& entry) {
  const auto is_it = [&](ValueId input) { return model.values[input].name == entry.name; };
  return *model.values[*std::ranges::find_if(model.main().inputs, is_it)].dims;
}

// Past what a runtime would allocate, and then past what its arithmetic of sizes can multiply.
void widen_bounds(Choices& choices, const Model& model, Bounds& bounds) {
  const std::int64_t most = std::int64_t{1} << choices.one_of({6, 10, 24, 31, 40, 62});
  for (InputBounds& entry : bounds) {
    for (std::size_t axis = 0; axis < entry.dims.size(); ++axis) {
      if (!declared_dims(model, entry)[axis].size) entry.dims[axis].max = std::max(entry.dims[axis].max, most);
    }
  }
}

// `x[1..4,3]` becomes `N=1..4`. An input stays listed if it has a dynamic dimension without a name.
Bounds by_dimension_names(const Model& model, const Bounds& by_input) {
  Bounds bounds;
  for (const InputBounds& entry : by_input) {
    bool is_covered = true;
    for (std::size_t axis = 0; axis < entry.dims.size(); ++axis) {
      const DeclaredDim& dim = declared_dims(model, entry)[axis];
      const auto is_it = [&](const InputBounds& other) { return other.is_dimension && other.name == dim.symbol; };
      is_covered &= dim.size || !dim.symbol.empty();
      if (!dim.size && !dim.symbol.empty() && std::ranges::none_of(bounds, is_it))
        bounds.push_back({dim.symbol, {entry.dims[axis]}, /*is_dimension=*/true});
    }
    if (!is_covered) bounds.push_back(entry);
  }
  return bounds;
}

// Inside brackets, a space can also take the place of a comma.
std::string with_spaces(Choices& choices, const std::string& text) {
  std::string spaced;
  bool is_inside = false;
  for (const char c : text) {
    is_inside = c == '[' || (is_inside && c != ']');
    const bool separates = c == ',' || c == '[' || c == ']' || c == '=';
    if (separates && choices.one_in(4)) spaced += ' ';
    spaced += c == ',' && is_inside && choices.one_in(3) ? ' ' : c;
    if (separates && choices.one_in(3)) spaced += ' ';
  }
  return spaced;
}

void vary_bounds(Choices& choices, Scenario& scenario) {
  Bounds bounds = parse_bounds(scenario.options.bounds).value();
  if (choices.one_in(2)) widen_bounds(choices, scenario.model, bounds);
  if (choices.one_in(2)) bounds = by_dimension_names(scenario.model, bounds);
  scenario.options.bounds = choices.one_in(2) ? with_spaces(choices, to_string(bounds)) : to_string(bounds);
}

void forget_shapes(Choices& choices, Model& model) {
  const bool forgets_ranks = choices.one_in(2);
  for (const ValueId id : model.main().inputs) {
    Value& input = model.values[id];
    if (!input.dims || input.initializer || choices.one_in(3)) continue;
    for (DeclaredDim& dim : *input.dims) dim = choices.one_in(2) ? DeclaredDim() : dim;
    if (forgets_ranks) input.dims.reset();
  }
}

}  // namespace

void vary_declarations(Choices& choices, const Traits& traits, Scenario& scenario) {
  // Only our own runtime promises to read all these forms. ONNX's checker wants a shape for each input.
  if (traits.rounding != Rounding::exact || traits.bounds != BoundsCheck::by_runtime) return;
  if (!scenario.options.bounds.empty() && choices.one_in(4)) {
    vary_bounds(choices, scenario);
  } else if (choices.one_in(12)) {
    forget_shapes(choices, scenario.model);
  }
}

}  // namespace fakenpu::generation
