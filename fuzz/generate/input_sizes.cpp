#include "fuzz/generate/input_sizes.h"

#include <algorithm>
#include <map>

#include "sim/base/fail.h"
#include "sim/passes/bounds.h"
#include "sim/passes/inputs.h"

namespace fakenpu::generation {

OpenSizes::OpenSizes(const Scenario& given) : model_(given.model) {
  Symbols symbols;
  // Empty if the bounds do not fit the model, which preparing it will report.
  const auto facts = input_facts(model_, given.options.bounds, symbols).value_or(std::vector<Facts>());
  std::map<std::string_view, std::size_t> named;
  size_at_.resize(facts.size());
  for (std::size_t i = 0; i < facts.size(); ++i) {
    const Value& input = model_.values[model_.main().inputs[i]];
    for (std::size_t axis = 0; input.dims && axis < input.dims->size(); ++axis) {
      const DeclaredDim& declared = (*input.dims)[axis];
      std::optional<std::size_t>& size = size_at_[i].emplace_back();
      if (declared.size) continue;
      size = declared.symbol.empty() ? sizes_.size() : named.emplace(declared.symbol, sizes_.size()).first->second;
      if (size == sizes_.size()) sizes_.push_back({(*facts[i].dims)[axis], &input, axis});
    }
  }
}

template <class Visit>
void OpenSizes::for_each_open_axis(std::string_view input, std::size_t rank, Visit visit) const {
  for (std::size_t i = 0; i < size_at_.size(); ++i) {
    if (size_at_[i].size() != rank || model_.values[model_.main().inputs[i]].name != input) continue;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (size_at_[i][axis]) visit(axis, *size_at_[i][axis]);
    }
  }
}

SizeList OpenSizes::sizes_in(const Run& run) const {
  SizeList sizes(count());
  const auto note = [&](std::string_view name, const Shape& shape) {
    for_each_open_axis(name, shape.size(), [&](std::size_t axis, std::size_t size) { sizes[size] = shape[axis]; });
  };
  for (const ValueId id : model_.main().inputs) note(model_.values[id].name, model_.values[id].initializer.shape());
  for (const bool seeded : {true, false}) {
    for (const Input& input : run.inputs) {
      if (input.seed.has_value() == seeded) note(input.name, input.tensor.shape());
    }
  }
  return sizes;
}

std::vector<std::size_t> OpenSizes::free_in(const Run& run) const {
  std::vector<bool> settled(count());
  for (std::size_t i = 0; i < size_at_.size(); ++i) {
    const auto given = std::ranges::find(run.inputs, model_.values[model_.main().inputs[i]].name, &Input::name);
    if (given != run.inputs.end() && given->seed && given->tensor.rank() == size_at_[i].size()) continue;
    for (const std::optional<std::size_t>& size : size_at_[i]) {
      if (size) settled[*size] = true;
    }
  }
  std::vector<std::size_t> free;
  for (std::size_t size = 0; size < count(); ++size) {
    if (!settled[size]) free.push_back(size);
  }
  return free;
}

Shape OpenSizes::shape_of(const Input& input, const SizeList& sizes) const {
  Shape shape = input.tensor.shape();
  if (input.seed)
    for_each_open_axis(input.name, shape.size(),
                       [&](std::size_t axis, std::size_t size) { shape[axis] = sizes[size]; });
  return shape;
}

Result<Program> OpenSizes::lower_for(const Run& run, const SizeList& sizes, const Operators& operators) const {
  constexpr std::size_t input_bytes_max = std::size_t{64} << 20;
  Bounds exact;
  for (const Input& input : run.inputs) {
    const Shape shape = shape_of(input, sizes);
    if (shape != input.tensor.shape() && byte_size(input.tensor.dtype(), shape).value_or(SIZE_MAX) > input_bytes_max)
      return fail(Status::limit_exceeded, "\"{}\" would be too large", input.name);
    if (shape.empty() || is_container(input.tensor.dtype())) continue;
    exact.push_back({input.name});
    for (const std::int64_t size : shape) exact.back().dims.push_back({size, size});
  }
  return lower(model_, to_string(exact), /*fold=*/true, operators);
}

std::size_t bytes_computed(const Program& program) {
  std::size_t bytes = 0;
  for (const Node& node : program.model.nodes) {
    for (const ValueId output : node.outputs) {
      const std::optional<Shape> shape = output ? program.facts[output].fixed_shape() : std::nullopt;
      if (shape)
        bytes += std::min(byte_size(program.facts[output].dtype, *shape).value_or(SIZE_MAX), limits::tensor_bytes);
    }
  }
  return bytes;
}

}  // namespace fakenpu::generation
