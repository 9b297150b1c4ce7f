#include "sim/passes/merge.h"

#include <algorithm>

#include "sim/driver/control_flow.h"

namespace fakenpu {

Facts type_and_shape(const Facts& facts) { return {.dtype = facts.dtype, .dims = facts.dims, .parts = facts.parts}; }

std::optional<Facts> either(const Facts& a, const Facts& b) {
  // A Loop may start with an optional, and carry on with what it holds.
  if (a.dtype == DType::optional && b.dtype != DType::optional && b.dtype != DType::undefined)
    return either(a, {.dtype = DType::optional, .parts = {b}});
  if (a.dtype != b.dtype && a.dtype != DType::undefined && b.dtype != DType::undefined) return std::nullopt;
  Facts both;
  both.dtype = a.dtype == DType::undefined ? b.dtype : a.dtype;
  for (std::size_t i = 0; i < std::min(a.parts.size(), b.parts.size()); ++i) {
    std::optional<Facts> part = either(a.parts[i], b.parts[i]);
    if (!part) return std::nullopt;
    both.parts.push_back(*std::move(part));
  }
  if (!a.dims || !b.dims || a.dims->size() != b.dims->size()) return both;
  Dims& dims = both.dims.emplace();
  for (std::size_t axis = 0; axis < a.dims->size(); ++axis) dims.push_back(hull((*a.dims)[axis], (*b.dims)[axis]));
  return both;
}

std::optional<Facts> widened(const Facts& state, const Facts& next) {
  std::optional<Facts> both = either(state, next);
  for (std::size_t i = 0; both && i < both->parts.size(); ++i)
    both->parts[i] = *widened(state.parts[i], both->parts[i]);
  for (std::size_t axis = 0; both && both->dims && axis < both->dims->size(); ++axis) {
    Dim& dim = (*both->dims)[axis];
    if (dim.min < (*state.dims)[axis].min) dim.min = 0;
    if (dim.max > (*state.dims)[axis].max) dim.max = Dim::unbounded;
  }
  return both;
}

bool same_dims(const Facts& a, const Facts& b) {
  return a.dims == b.dims && std::ranges::equal(a.parts, b.parts, same_dims);
}

Facts stacked(const Facts& element, const Dim& iterations, const Value& declared) {
  Facts stack = type_and_shape(element);
  if (stack.dims) stack.dims->insert(stack.dims->begin(), iterations);
  if (iterations.min > 0) return stack;
  return *either(stack, Facts::of_constant(Tensor(stack.dtype, empty_stack_shape(declared), nullptr)));
}

}  // namespace fakenpu
