#include "fuzz/shape_rules/variants.h"

#include <algorithm>
#include <cstdint>
#include <string>

namespace fakenpu::shape_rules {
namespace {

using generation::Choices;
using Integers = std::vector<std::int64_t>;

constexpr std::size_t list_length_max = 12;

// Near the number or near zero, and at times where arithmetic overflows or exporters mean "to the end".
std::int64_t other_than(std::int64_t number, Choices& choices) {
  if (choices.one_in(8)) return choices.one_of<std::int64_t>({INT32_MAX, INT32_MIN, 1LL << 31, INT64_MAX, INT64_MIN});
  const bool is_small = -1024 < number && number < 1024;
  return is_small && choices.one_in(2) ? number + choices.one_of({-2, -1, 1, 2}) : choices.between(-5, 5);
}

float other_than(float number, Choices& choices) {
  return choices.one_of({0.0F, 0.5F, 1.0F, 3.0F, -number, number + 1, number / 2});
}

template <class T>
void vary_list(std::vector<T>& list, Choices& choices) {
  if (list.empty() || choices.one_in(6)) {
    list.push_back(other_than(T(1), choices));
  } else if (choices.one_in(8)) {
    list.pop_back();
  } else {
    T& element = choices.element(list);
    element = other_than(element, choices);
  }
}

void vary_attribute(std::vector<Attribute>& attributes, Choices& choices) {
  if (attributes.empty() || choices.one_in(8)) {
    const std::string name = choices.one_of({"axis", "start", "end", "allowzero", "keepdims", "noop_with_empty_axes"});
    if (!std::ranges::contains(attributes, name, &Attribute::name))
      attributes.push_back({name, other_than(std::int64_t{0}, choices)});
    return;
  }
  const auto chosen = attributes.begin() + static_cast<std::ptrdiff_t>(choices.below(attributes.size()));
  if (choices.one_in(6)) {
    attributes.erase(chosen);
  } else if (auto* number = std::get_if<std::int64_t>(&chosen->data)) {
    *number = other_than(*number, choices);
  } else if (auto* integers = std::get_if<Integers>(&chosen->data)) {
    vary_list(*integers, choices);
  } else if (auto* floats = std::get_if<std::vector<float>>(&chosen->data)) {
    vary_list(*floats, choices);
  }
}

// The old elements, repeated as often as it takes.
Tensor refilled(const Tensor& tensor, DType dtype, const Shape& shape) {
  Tensor result(dtype, shape);
  std::ranges::fill(result.writable_bytes(), std::byte{0});
  for (std::size_t i = 0; tensor.size() > 0 && i < result.size(); ++i) {
    const std::size_t at = i % tensor.size();
    is_float(tensor.dtype()) ? result.set_number(i, tensor.number(at)) : result.set_integer(i, tensor.integer(at));
  }
  return result;
}

Tensor with_other_element(const Tensor& tensor, std::size_t at, Choices& choices) {
  Tensor result = tensor.clone();
  is_float(tensor.dtype()) ? result.set_number(at, other_than(static_cast<float>(tensor.number(at)), choices))
                           : result.set_integer(at, other_than(tensor.integer(at), choices));
  return result;
}

Shape other_than(Shape shape, Choices& choices) {
  if (shape.empty() || choices.one_in(6)) {
    const std::size_t axis = choices.below(shape.size() + 1);
    shape.insert(shape.begin() + axis, choices.between(1, 2));
  } else if (std::int64_t& size = choices.element(shape); choices.one_in(6)) {
    shape.erase(&size);
  } else {
    size = choices.one_of<std::int64_t>({0, 1, 1, size + 1, size + 2, 2 * size});
  }
  return shape;
}

void vary_operand(Tensor& operand, Choices& choices) {
  if (!operand) return;
  const bool is_list = operand.rank() <= 1 && 0 < operand.size() && operand.size() <= list_length_max;
  if (is_list && !choices.one_in(4)) {
    operand = with_other_element(operand, choices.below(operand.size()), choices);
  } else if (choices.one_in(8)) {
    operand = refilled(operand, choices.one_of({DType::float32, DType::int64, DType::int32}), operand.shape());
  } else {
    operand = refilled(operand, operand.dtype(), other_than(operand.shape(), choices));
  }
}

// Lists that go together, such as the starts and ends of a Slice, must all get an entry.
void lengthen_lists(std::vector<Tensor>& operands, Choices& choices) {
  for (std::size_t i = 1; i < operands.size(); ++i) {
    Tensor& list = operands[i];
    if (!list || list.rank() != 1 || list.size() > list_length_max) continue;
    list = with_other_element(refilled(list, list.dtype(), {list.shape()[0] + 1}), list.size(), choices);
  }
}

void vary_arity(Variant& variant, Choices& choices) {
  auto& [node, operands] = variant;
  if (choices.one_in(4)) {
    node.outputs.size() > 1 && choices.one_in(2) ? node.outputs.pop_back() : node.outputs.push_back(ValueId(0));
  } else if (!operands.empty() && choices.one_in(2)) {
    operands.push_back(Tensor(operands.back()));
    vary_operand(operands.back(), choices);
  } else if (!operands.empty()) {
    choices.one_in(2) ? operands.pop_back() : void(choices.element(operands) = Tensor());
  }
}

}  // namespace

void vary(Variant& variant, Choices& choices) {
  const std::size_t kind = choices.below(12);
  if (kind < 3 || variant.operands.empty()) {
    vary_attribute(variant.node.attributes, choices);
  } else if (kind < 5) {
    vary_arity(variant, choices);
  } else if (kind < 6) {
    lengthen_lists(variant.operands, choices);
  } else {
    vary_operand(choices.element(variant.operands), choices);
  }
}

}  // namespace fakenpu::shape_rules
