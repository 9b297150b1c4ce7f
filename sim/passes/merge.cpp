#include "sim/passes/merge.h"

#include "sim/driver/control_flow.h"

namespace fakenpu {

Facts type_and_shape(const Facts& facts) { return {.dtype = facts.dtype, .dims = facts.dims}; }

std::optional<Facts> either(const Facts& a, const Facts& b) {
  if (a.dtype != b.dtype && a.dtype != DType::undefined && b.dtype != DType::undefined) return std::nullopt;
  Facts both;
  both.dtype = a.dtype == DType::undefined ? b.dtype : a.dtype;
  if (!a.dims || !b.dims || a.dims->size() != b.dims->size()) return both;
  Dims& dims = both.dims.emplace();
  for (std::size_t axis = 0; axis < a.dims->size(); ++axis) dims.push_back(hull((*a.dims)[axis], (*b.dims)[axis]));
  return both;
}

std::optional<Facts> widened(const Facts& state, const Facts& next) {
  std::optional<Facts> both = either(state, next);
  for (std::size_t axis = 0; both && both->dims && axis < both->dims->size(); ++axis) {
    Dim& dim = (*both->dims)[axis];
    if (dim.min < (*state.dims)[axis].min) dim.min = 0;
    if (dim.max > (*state.dims)[axis].max) dim.max = Dim::unbounded;
  }
  return both;
}

Facts stacked(const Facts& element, const Dim& iterations, const Value& declared) {
  Facts stack = type_and_shape(element);
  if (stack.dims) stack.dims->insert(stack.dims->begin(), iterations);
  if (iterations.min > 0) return stack;
  return *either(stack, Facts::of_constant(Tensor(stack.dtype, empty_stack_shape(declared), nullptr)));
}

}  // namespace fakenpu
