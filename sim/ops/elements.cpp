#include "sim/ops/elements.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "sim/ops/dims.h"
#include "sim/ops/strides.h"

namespace fakenpu::ops {
namespace {

// Up to here, a float32 holds every integer, and every sum of two.
constexpr std::int64_t exact_float_max = 1 << 23;

Dim range_of(DType dtype) {
  if (dtype == DType::boolean) return {0, 1};
  return dtype == DType::int32 ? Dim{INT32_MIN, INT32_MAX} : any_integer;
}

// The operand as a tensor, if it is the same in every run.
Tensor known_tensor(const Facts& facts) {
  if (facts.value || !facts.elements || !std::ranges::all_of(*facts.elements, &Dim::is_fixed)) return facts.value;
  Tensor tensor(facts.dtype, *facts.fixed_shape());
  for (std::size_t i = 0; i < tensor.size(); ++i) tensor.set_integer(i, (*facts.elements)[i].min);
  return tensor;
}

// Adds the elements to `pool`, and gives a tensor of their places in it.
Tensor pooled(const Facts& facts, Dims& pool) {
  const auto elements = elements_of(facts);
  if (!elements) return {};
  Tensor places(DType::int64, *facts.fixed_shape());
  for (std::size_t i = 0; i < places.size(); ++i) {
    places.writable<std::int64_t>()[i] = static_cast<std::int64_t>(pool.size());
    pool.push_back((*elements)[i]);
  }
  return places;
}

}  // namespace

std::optional<std::size_t> element_count(const Facts& facts) {
  constexpr DType tracked[] = {DType::int64, DType::int32, DType::boolean, DType::float32};
  if (!std::ranges::contains(tracked, facts.dtype) || !facts.dims) return std::nullopt;
  std::size_t total = 1, bound = 1;
  for (const Dim& dim : *facts.dims) {
    const auto size = static_cast<std::size_t>(dim.min);
    if (!dim.is_fixed() || size > elements_max) return std::nullopt;
    total *= size;
    bound *= std::max<std::size_t>(size, 1);
    if (bound > elements_max) return std::nullopt;
  }
  return total;
}

Dim enclosing(float min, float max) {
  // A fixed range says that the float is that very integer, which -0 is not.
  if (!(min >= -exact_float_max && max <= exact_float_max) || (min == 0 && std::signbit(min))) return any_integer;
  return {static_cast<std::int64_t>(std::floor(min)), static_cast<std::int64_t>(std::ceil(max))};
}

std::optional<Dims> elements_of(const Facts& facts) {
  const auto size = element_count(facts);
  if (!size) return std::nullopt;
  if (!facts.value && facts.elements) return Dims(facts.elements->begin(), facts.elements->end());
  Dims elements(*size, range_of(facts.dtype));
  for (std::size_t i = 0; i < facts.value.size(); ++i) {
    const Tensor& value = facts.value;
    elements[i] =
        is_float(facts.dtype) ? enclosing(value.as<float>()[i], value.as<float>()[i]) : Dim::fixed(value.integer(i));
  }
  return elements;
}

void set_elements(Facts& facts, std::span<const Dim> elements) {
  if (element_count(facts) != elements.size()) return;
  const Dim range = range_of(facts.dtype);
  const Dim exact = is_float(facts.dtype) ? Dim{-exact_float_max, exact_float_max} : range;
  for (Dim& element : facts.elements.emplace(elements.begin(), elements.end())) {
    if (element.min < exact.min || element.max > exact.max) element = range;
  }
}

std::optional<Dims> ranges(const InferCall& call, std::size_t index, std::string_view attribute) {
  Dims list;
  const Facts* facts = operand(call, index);
  if (facts == nullptr) {
    for (const std::int64_t value : integers_attribute(call.node, attribute)) list.push_back(Dim::fixed(value));
  } else if (facts->value && is_integer(facts->dtype)) {
    for (std::size_t i = 0; i < facts->value.size(); ++i) list.push_back(Dim::fixed(facts->value.integer(i)));
  } else {
    return elements_of(*facts);
  }
  return list;
}

std::optional<Integers> known_integers(const InferCall& call, std::size_t index, std::string_view attribute) {
  const auto list = ranges(call, index, attribute);
  if (!list) return std::nullopt;
  Integers values;
  for (const Dim& range : *list) {
    if (!range.is_fixed()) return std::nullopt;
    values.push_back(range.min);
  }
  return values;
}

void combine_elements(const InferCall& call, ElementRule rule) {
  Facts& out = call.outputs[0];
  if (!std::ranges::all_of(call.inputs, [](const Facts* in) { return in != nullptr && has_integers(*in); })) return;
  const auto size = element_count(out);
  if (!size) return;
  const Shape shape = *out.fixed_shape();
  const std::size_t arity = call.inputs.size();
  Dims table(*size * arity);  // the operands of each output element, side by side
  for (std::size_t k = 0; k < arity && *size > 0; ++k) {
    const Dims elements = *elements_of(*call.inputs[k]);
    const Strides strides = broadcast_strides(*call.inputs[k]->fixed_shape(), shape.size());
    Rows rows(shape, {&strides});
    std::size_t place = k;
    do {
      for (std::int64_t i = 0; i < rows.length(); ++i, place += arity) {
        table[place] = elements[rows.start(0) + i * rows.step(0)];
      }
    } while (rows.next());
  }
  Dims results(*size);
  for (std::size_t i = 0; i < *size; ++i) results[i] = rule({&table[i * arity], arity}, call.symbols);
  set_elements(out, results);
}

void move_elements(const InferCall& call, const Builtin& builtin) {
  const auto moved = call.inputs.first(std::min<std::size_t>(builtin.moved_operands, call.inputs.size()));
  if (std::ranges::none_of(moved, [](const Facts* in) { return has_elements(*in); })) return;

  Dims pool;
  std::vector<Tensor> tensors(call.inputs.size() + call.outputs.size());
  SmallVector<const Tensor*, 5> inputs(call.inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (call.inputs[i] == nullptr) continue;
    tensors[i] = i < moved.size() ? pooled(*call.inputs[i], pool) : known_tensor(*call.inputs[i]);
    if (!tensors[i]) return;
    inputs[i] = &tensors[i];
  }
  const auto outputs = std::span(tensors).subspan(inputs.size());
  if (!builtin.kernel({call.model, call.node, inputs, outputs, elements_max * sizeof(std::int64_t)})) return;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Dims elements;
    for (const std::int64_t place : outputs[i].as<std::int64_t>()) elements.push_back(pool[place]);
    set_elements(call.outputs[i], elements);
  }
}

}  // namespace fakenpu::ops
