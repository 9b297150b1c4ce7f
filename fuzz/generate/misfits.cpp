#include "fuzz/generate/misfits.h"

#include <algorithm>
#include <string>

#include "fuzz/generate/values.h"

namespace fakenpu::generation {
namespace {

enum class Misfit : std::uint8_t { size, rank, dtype, missing, unknown_input, repeated_input, unknown_output };

// Whether the model fixes the size, by a number or by a symbol that it uses again.
bool is_settled(const DeclaredDim& dim, const Model& model) {
  std::ptrdiff_t uses = 0;
  for (const ValueId input : model.main().inputs) {
    if (const auto& dims = model.values[input].dims) uses += std::ranges::count(*dims, dim);
  }
  return dim.size || (!dim.symbol.empty() && uses > 1);
}

// An axis more or fewer, at either end. Most keep the number of elements, so that only the rank tells.
Shape with_wrong_rank(Choices& choices, Shape shape) {
  if (shape.empty() || choices.one_in(2)) {
    shape.insert(choices.one_in(2) ? shape.begin() : shape.end(), 1);
  } else {
    const std::int64_t last = shape.back();
    shape.pop_back();
    if (!shape.empty() && choices.one_in(2)) shape.back() *= last;
  }
  return shape;
}

Shape with_wrong_size(Choices& choices, Shape shape, const Value& declared, const Model& model) {
  SmallVector<std::size_t, 4> settled;
  for (std::size_t axis = 0; declared.dims && axis < std::min(shape.size(), declared.dims->size()); ++axis) {
    if (is_settled((*declared.dims)[axis], model)) settled.push_back(axis);
  }
  if (settled.empty()) return with_wrong_rank(choices, shape);
  // A size of 1 would broadcast, and 0 is "unknown" to some runtimes.
  std::int64_t& size = shape[choices.element(settled)];
  const auto wrong = choices.one_of<std::int64_t>({size + 1, size - 1, 1, 0});
  size = wrong == size || wrong < 0 ? size + 1 : wrong;
  return shape;
}

// Of the same width, narrower or wider.
DType wrong_dtype(Choices& choices, DType dtype, const Traits& traits) {
  SmallVector<DType, 8> others;
  for (const DType other : {DType::float32, DType::float16, DType::float64, DType::int32, DType::int64, DType::uint8,
                            DType::int8, DType::boolean}) {
    if (other != dtype && (traits.dtypes.empty() || std::ranges::contains(traits.dtypes, other)))
      others.push_back(other);
  }
  return others.empty() ? dtype : choices.element(others);
}

// The name of an inner value, or one that is near a right one.
std::string wrong_name(Choices& choices, const Model& model, const std::vector<ValueId>& ports) {
  std::string name = model.values[ValueId(choices.below(model.values.size()))].name;
  const auto is_taken = [&](ValueId port) { return model.values[port].name == name; };
  while (name.empty() || std::ranges::any_of(ports, is_taken)) name += '_';
  return name;
}

Misfit draw_misfit_kind(Choices& choices, const Traits& traits) {
  using enum Misfit;
  // Only a request like that of our own runtime can repeat a name, or name a buffer.
  if (traits.caller_buffers == Support::yes && choices.one_in(5))
    return choices.one_of({repeated_input, unknown_output});
  return choices.one_of({size, size, size, rank, rank, dtype, missing, unknown_input});
}

}  // namespace

void draw_misfit(Choices& choices, const Traits& traits, Scenario& scenario) {
  const Model& model = scenario.model;
  Run& run = choices.element(scenario.runs);
  if (run.inputs.empty()) return;
  const auto input = run.inputs.begin() + static_cast<std::ptrdiff_t>(choices.below(run.inputs.size()));
  const auto refill = [&](DType dtype, const Shape& shape) {
    *input = {input->name, filled_tensor(dtype, shape, choices.seed(), Fill::distinct, /*whole=*/false)};
  };
  const Input given = *input;
  const Tensor& tensor = given.tensor;
  switch (draw_misfit_kind(choices, traits)) {
    case Misfit::size: {
      const Value& declared = *std::ranges::find(model.values, given.name, &Value::name);
      return refill(tensor.dtype(), with_wrong_size(choices, tensor.shape(), declared, model));
    }
    case Misfit::rank:
      return refill(tensor.dtype(), with_wrong_rank(choices, tensor.shape()));
    case Misfit::dtype:
      return refill(wrong_dtype(choices, tensor.dtype(), traits), tensor.shape());
    case Misfit::missing:
      run.inputs.erase(input);
      return;
    case Misfit::unknown_input:
      return run.inputs.push_back({wrong_name(choices, model, model.main().inputs), tensor, given.seed});
    case Misfit::repeated_input:
      return run.inputs.push_back(given);
    case Misfit::unknown_output:
      run.output_capacity[wrong_name(choices, model, model.main().outputs)] = 64;
  }
}

}  // namespace fakenpu::generation
