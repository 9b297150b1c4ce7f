#include <algorithm>
#include <cmath>
#include <cstring>

#include "fuzz/shrink/edits.h"
#include "fuzz/shrink/plain.h"
#include "scenarios/format/seeded.h"

namespace fakenpu::shrinker {
namespace {

constexpr std::uint64_t input_seed = 1;

Tensor plain_tensor(DType dtype, const Shape& shape) {
  const Tensor counting = counting_tensor(dtype, shape);
  return counting ? counting : seeded_tensor(dtype, shape, input_seed);
}

// The corner of a tensor, if `shape` fits into it; else plain values.
Tensor cropped(const Tensor& tensor, const Shape& shape) {
  if (shape == tensor.shape() || is_container(tensor.dtype())) return tensor;
  const auto width = static_cast<std::size_t>(bits_of(tensor.dtype()) / 8);
  if (width == 0 || tensor.dtype() == DType::string ||
      !std::ranges::equal(shape, tensor.shape(), std::ranges::less_equal())) {
    return plain_tensor(tensor.dtype(), shape);
  }
  Tensor corner(tensor.dtype(), shape);
  for (std::size_t to = 0; to < corner.size(); ++to) {
    std::size_t from = 0;
    for (std::size_t axis = shape.size(), rest = to, stride = 1; axis-- > 0;) {
      from += rest % shape[axis] * stride;
      rest /= shape[axis];
      stride *= tensor.shape()[axis];
    }
    std::memcpy(&corner.writable_bytes()[to * width], &tensor.bytes()[from * width], width);
  }
  return corner;
}

void resize(Input& input, const Shape& shape) {
  input.tensor = input.seed ? seeded_tensor(input.tensor.dtype(), shape, *input.seed) : cropped(input.tensor, shape);
}

void resize(Value& constant, const Shape& shape) {
  if (shape == constant.initializer.shape()) return;
  const bool stands_in = is_stand_in(constant.initializer);
  constant.initializer = cropped(constant.initializer, shape);
  if (stands_in) constant.initializer = stand_in_for(constant.initializer, 0);
}

Shape with_size(Shape shape, std::int64_t from, std::int64_t to) {
  std::ranges::replace(shape, from, to);
  return shape;
}

// Shapes that the model holds as data, such as the second operand of a Reshape.
void replace_in_shape_operands(Model& model, std::int64_t from, std::int64_t to) {
  for (Value& value : model.values) {
    if (value.initializer.dtype() != DType::int64 || value.initializer.rank() != 1) continue;
    value.initializer = value.initializer.clone();
    std::ranges::replace(value.initializer.writable<std::int64_t>(), from, to);
  }
}

// The attributes that repeat a size of an operand, or of a window on it.
void replace_in_attributes(Model& model, std::int64_t from, std::int64_t to) {
  for (Node& node : model.nodes) {
    for (Attribute& attribute : node.attributes) {
      if (attribute.name == "group" && attribute.data == Attribute::Data(from)) attribute.data = to;
      auto* sizes = std::get_if<std::vector<std::int64_t>>(&attribute.data);
      if (sizes != nullptr && attribute.name == "kernel_shape") std::ranges::replace(*sizes, from, to);
    }
  }
}

void replace_size_in_run(Run& run, std::int64_t from, std::int64_t to) {
  for (Input& input : run.inputs) resize(input, with_size(input.tensor.shape(), from, to));
}

// Everywhere at once, since sizes that are equal mostly have to be.
void replace_size(Draft& draft, std::int64_t from, std::int64_t to) {
  for (Run& run : draft.scenario.runs) replace_size_in_run(run, from, to);
  for (Value& value : draft.model.values) {
    if (value.initializer) resize(value, with_size(value.initializer.shape(), from, to));
    if (value.dims) std::ranges::replace(*value.dims, DeclaredDim{from}, DeclaredDim{to});
  }
  for (InputBounds& bounds : draft.bounds) {
    for (Range& range : bounds.dims) {
      if (range.min <= from && from <= range.max) range.min = std::min(range.min, to);
      if (range.max == from) range.max = to;
    }
  }
}

// Drops one axis, counted from the last, of every input and weight that has it.
void drop_axis(Draft& draft, std::size_t from_last) {
  const auto drop = [&](auto& list) {
    if (list.size() > from_last) list.erase(list.end() - 1 - static_cast<std::ptrdiff_t>(from_last));
  };
  const auto slice = [&](const Tensor& tensor) {
    Shape shape = tensor.shape();
    if (shape.size() <= from_last) return tensor;
    shape[shape.size() - 1 - from_last] = 1;
    const Tensor first = cropped(tensor, shape);
    drop(shape);
    return first.reshaped(shape);
  };
  std::vector<ValueId> sources = draft.model.main().inputs;
  for (const ValueId weight : weights_of(draft.model)) {
    if (!std::ranges::contains(sources, weight)) sources.push_back(weight);
  }
  for (const ValueId id : sources) {
    Value& value = draft.model.values[id];
    if (value.dims) drop(*value.dims);
    if (!value.initializer) continue;
    const bool stands_in = is_stand_in(value.initializer);
    value.initializer = slice(value.initializer);
    if (stands_in) value.initializer = stand_in_for(value.initializer, 0);
  }
  for (InputBounds& bounds : draft.bounds) drop(bounds.dims);
  std::erase_if(draft.bounds, [](const InputBounds& bounds) { return bounds.dims.empty(); });
  for (Run& run : draft.scenario.runs) {
    for (Input& input : run.inputs) {
      input.tensor = slice(input.tensor);
      resize(input, Shape(input.tensor.shape()));
    }
  }
}

// Largest first.
std::vector<std::int64_t> sizes_in(const Scenario& scenario) {
  std::vector<std::int64_t> sizes;
  const auto note = [&](const Tensor& tensor) {
    sizes.insert(sizes.end(), tensor.shape().begin(), tensor.shape().end());
  };
  for (const Value& value : scenario.model.values) note(value.initializer);
  for (const Run& run : scenario.runs) {
    for (const Input& input : run.inputs) note(input.tensor);
  }
  for (const InputBounds& bounds : bounds_of(scenario)) {
    for (const Range& range : bounds.dims) sizes.push_back(range.max);
  }
  std::ranges::sort(sizes, std::ranges::greater());
  sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
  std::erase(sizes, 1);
  return sizes;
}

std::vector<std::int64_t> sizes_below(std::int64_t size) {
  std::vector<std::int64_t> smaller{1};
  for (const std::int64_t next : {std::int64_t{2}, size / 2, size - size / 4, size - 1}) {
    if (next > smaller.back() && next < size) smaller.push_back(next);
  }
  return smaller;
}

void drop_from_runs(Draft& draft, const std::string& name) {
  for (Run& run : draft.scenario.runs)
    std::erase_if(run.inputs, [&](const Input& input) { return input.name == name; });
}

// One axis of one input, in every run.
void set_size(Draft& draft, ValueId id, std::size_t axis, std::int64_t size) {
  Value& value = draft.model.values[id];
  (*value.dims)[axis] = {size};
  const auto resized = [&](Shape shape) {
    if (axis < shape.size()) shape[axis] = size;
    return shape;
  };
  if (value.initializer) resize(value, resized(value.initializer.shape()));
  for (Run& run : draft.scenario.runs) {
    for (Input& input : run.inputs) {
      if (input.name == value.name) resize(input, resized(input.tensor.shape()));
    }
  }
  for (InputBounds& bounds : draft.bounds) {
    if (bounds.name == value.name && axis < bounds.dims.size()) bounds.dims[axis] = {size, size};
  }
}

void fix_shape(Draft& draft, ValueId id) {
  const auto shape = draft.base.steady_shape(id);
  if (!shape) return;
  Value& value = draft.model.values[id];
  value.dims = declared_dims(*shape);
  std::erase_if(draft.bounds, [&](const InputBounds& bounds) { return bounds.name == value.name; });
}

// An input loses its default, which the runs give in its place.
void feed(Draft& draft, ValueId id) {
  Value& value = draft.model.values[id];
  const Tensor tensor = std::exchange(value.initializer, {});
  std::erase(draft.model.main().initializers, id);
  for (Run& run : draft.scenario.runs) {
    if (!std::ranges::contains(run.inputs, value.name, &Input::name)) run.inputs.push_back({value.name, tensor});
  }
}

void make_counting(Tensor& tensor) {
  if (Tensor counting = counting_tensor(tensor.dtype(), tensor.shape())) tensor = std::move(counting);
}

void make_whole(Tensor& tensor) {
  if (!is_float(tensor.dtype())) return;
  tensor = tensor.clone();
  for (std::size_t i = 0; i < tensor.size(); ++i) tensor.set_number(i, std::round(tensor.number(i)));
}

void make_seeded(Input& input) {
  input.seed = input_seed;
  resize(input, Shape(input.tensor.shape()));
}

void replace_weight(Draft& draft, ValueId id) {
  Tensor& tensor = draft.model.values[id].initializer;
  if (!is_stand_in(tensor)) tensor = stand_in_for(tensor, id.index());
}

}  // namespace

Edits replace_weights(const Annotated& /*annotated*/) {
  return {[](Draft& draft) {
    for (const ValueId weight : weights_of(draft.model)) replace_weight(draft, weight);
  }};
}

Edits simplify_inputs(const Annotated& annotated) {
  Edits edits;
  const Model& model = annotated.model();
  const std::vector<ValueId> weights = weights_of(model);
  for (const ValueId id : model.main().inputs) {
    edits.emplace_back([=](Draft& draft) { fix_shape(draft, id); });
    if (!model.values[id].initializer) continue;
    // Among the inputs, an original weight would no longer be reported as one.
    if (!std::ranges::binary_search(weights, id) || is_stand_in(model.values[id].initializer)) {
      edits.emplace_back([=](Draft& draft) { feed(draft, id); });
    }
    edits.emplace_back([=](Draft& draft) { std::erase(draft.model.main().inputs, id); });
    edits.emplace_back([=](Draft& draft) { drop_from_runs(draft, draft.model.values[id].name); });
  }
  return edits;
}

Edits shrink_shapes(const Annotated& annotated) {
  Edits edits;
  const Model& model = annotated.model();
  for (const std::int64_t from : sizes_in(annotated.scenario)) {
    for (const std::int64_t to : sizes_below(from)) {
      edits.emplace_back([=](Draft& draft) { replace_size(draft, from, to); });
      edits.emplace_back([=](Draft& draft) {
        replace_size(draft, from, to);
        replace_in_shape_operands(draft.model, from, to);
        replace_in_attributes(draft.model, from, to);
      });
      for (std::size_t run = 0; run < annotated.scenario.runs.size(); ++run) {
        edits.emplace_back([=](Draft& draft) { replace_size_in_run(draft.scenario.runs[run], from, to); });
      }
    }
  }
  std::size_t rank_max = 0;
  for (const ValueId id : model.main().inputs) {
    const auto& dims = model.values[id].dims;
    for (std::size_t axis = 0; dims && axis < dims->size(); ++axis) {
      rank_max = std::max(rank_max, axis + 1);
      if ((*dims)[axis].size != 1) edits.emplace_back([=](Draft& draft) { set_size(draft, id, axis, 1); });
    }
  }
  // A vector reads better than a scalar, and more operators take one.
  for (std::size_t axis = rank_max; rank_max > 1 && axis-- > 0;) {
    edits.emplace_back([=](Draft& draft) { drop_axis(draft, axis); });
  }
  return edits;
}

Edits simplify_values(const Annotated& annotated) {
  Edits edits;
  for (std::size_t run = 0; run < annotated.scenario.runs.size(); ++run) {
    for (std::size_t i = 0; i < annotated.scenario.runs[run].inputs.size(); ++i) {
      const auto change = [=](Draft& draft, void (*simplify)(Tensor&)) {
        Input& input = draft.scenario.runs[run].inputs[i];
        simplify(input.tensor);
        input.seed.reset();
      };
      edits.emplace_back([=](Draft& draft) { change(draft, make_counting); });
      edits.emplace_back([=](Draft& draft) { make_seeded(draft.scenario.runs[run].inputs[i]); });
      edits.emplace_back([=](Draft& draft) { change(draft, make_whole); });
    }
  }
  const std::vector<ValueId> weights = weights_of(annotated.model());
  for (const ValueId id : annotated.model().values.ids()) {
    if (!annotated.model().values[id].initializer) continue;
    edits.emplace_back([=](Draft& draft) { make_counting(draft.model.values[id].initializer); });
    if (std::ranges::binary_search(weights, id)) edits.emplace_back([=](Draft& draft) { replace_weight(draft, id); });
  }
  return edits;
}

}  // namespace fakenpu::shrinker
