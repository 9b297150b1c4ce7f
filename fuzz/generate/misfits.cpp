#include "fuzz/generate/misfits.h"

#include <algorithm>

#include "fuzz/generate/values.h"

namespace fakenpu::generation {
namespace {

// Whether the model fixes the size, by a number or by a symbol that it uses again.
bool is_settled(const DeclaredDim& dim, const Model& model) {
  std::ptrdiff_t uses = 0;
  for (const ValueId input : model.main().inputs) uses += std::ranges::count(*model.values[input].dims, dim);
  return dim.size || (!dim.symbol.empty() && uses > 1);
}

}  // namespace

void draw_misfit(Choices& choices, Scenario& scenario) {
  std::vector<Input>& inputs = choices.element(scenario.runs).inputs;
  if (inputs.empty()) return;
  Input& input = choices.element(inputs);
  const auto declared = std::ranges::find(scenario.model.values, input.name, &Value::name);
  Shape shape = input.tensor.shape();
  const std::size_t axis = choices.below(shape.size() + 1);
  if (axis < shape.size() && is_settled((*declared->dims)[axis], scenario.model)) {
    shape[axis] += shape[axis] > 1 && choices.one_in(2) ? -1 : 1;
  } else {
    shape.push_back(1);
  }
  input = {input.name, filled_tensor(input.tensor.dtype(), shape, choices.seed(), Fill::distinct, /*whole=*/false)};
}

}  // namespace fakenpu::generation
