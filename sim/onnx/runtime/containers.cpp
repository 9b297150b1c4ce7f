#include "sim/onnx/runtime/containers.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/base/enum_names.h"
#include "sim/base/fail.h"

namespace fakenpu {
namespace {

using Items = std::vector<Tensor>;

const Tensor* given(const ComputeCall& call, std::size_t i) {
  return i < call.inputs.size() ? call.inputs[i] : nullptr;
}

// From opset 18 on, a value that is no optional counts as one that holds it. Null if there is none.
const Tensor* optional_item(const ComputeCall& call) {
  const Tensor* operand = given(call, 0);
  if (operand == nullptr || operand->dtype() != DType::optional) return operand;
  return operand->items().empty() ? nullptr : operand->items().data();
}

Result<std::span<const Tensor>> sequence_operand(const ComputeCall& call) {
  const Tensor* sequence = optional_item(call);
  if (sequence != nullptr && sequence->dtype() == DType::sequence) return sequence->items();
  return fail(Status::invalid_input, "its first operand is no sequence");
}

// A position from -count to `last`, which is also what an omitted one means.
Result<std::int64_t> position_in(const Tensor* position, std::int64_t count, std::int64_t last) {
  if (position != nullptr && position->size() != 1)
    return fail(Status::invalid_input, "the position has {} elements, expected 1", position->size());
  const std::int64_t at = position != nullptr ? position->integer(0) : last;
  if (at < -count || at > last)
    return fail(Status::invalid_input, "position {} is outside a sequence of {} items", at, count);
  return at < 0 ? at + count : at;
}

Result<Tensor> sequence_of(Items items) {
  const auto differs = [&](const Tensor& item) { return item.dtype() != items[0].dtype(); };
  if (const auto odd = std::ranges::find_if(items, differs); odd != items.end()) {
    return fail(Status::invalid_input, "a sequence cannot hold both {} and {}", name_of(items[0].dtype()),
                name_of(odd->dtype()));
  }
  return Tensor::of_items(DType::sequence, std::move(items));
}

// Copies, since a container outlives the buffers that a driver is lent.
Items given_operands(const ComputeCall& call) {
  Items items;
  for (const Tensor* input : call.inputs) {
    if (input != nullptr) items.push_back(input->clone());
  }
  return items;
}

Result<Tensor> sequence_construct(const ComputeCall& call) { return sequence_of(given_operands(call)); }

Result<Tensor> sequence_insert(const ComputeCall& call) {
  FAKENPU_LET(before, sequence_operand(call));
  FAKENPU_LET(at, position_in(given(call, 2), std::ssize(before), std::ssize(before)));
  if (given(call, 1) == nullptr) return fail(Status::invalid_input, "it has nothing to insert");
  Items items(before.begin(), before.end());
  items.insert(items.begin() + at, call.inputs[1]->clone());
  return sequence_of(std::move(items));
}

Result<Tensor> sequence_erase(const ComputeCall& call) {
  FAKENPU_LET(before, sequence_operand(call));
  FAKENPU_LET(at, position_in(given(call, 1), std::ssize(before), std::ssize(before) - 1));
  Items items(before.begin(), before.end());
  items.erase(items.begin() + at);
  return sequence_of(std::move(items));
}

Result<Tensor> sequence_at(const ComputeCall& call) {
  FAKENPU_LET(items, sequence_operand(call));
  FAKENPU_LET(at, position_in(given(call, 1), std::ssize(items), std::ssize(items) - 1));
  return items[at];
}

Result<Tensor> sequence_length(const ComputeCall& call) {
  FAKENPU_LET(items, sequence_operand(call));
  return Tensor::of_integers(DType::int64, {}, {std::ssize(items)});
}

Result<Tensor> optional_construct(const ComputeCall& call) {
  return Tensor::of_items(DType::optional, given_operands(call));
}

Result<Tensor> optional_has_element(const ComputeCall& call) {
  return Tensor::of_integers(DType::boolean, {}, {optional_item(call) != nullptr ? 1 : 0});
}

Result<Tensor> optional_get_element(const ComputeCall& call) {
  if (const Tensor* item = optional_item(call)) return *item;
  return fail(Status::invalid_input, "the optional is empty");
}

constexpr std::pair<std::string_view, Result<Tensor> (*)(const ComputeCall&)> container_kernels[] = {
    {"Optional", optional_construct},
    {"OptionalGetElement", optional_get_element},
    {"OptionalHasElement", optional_has_element},
    {"SequenceAt", sequence_at},
    {"SequenceConstruct", sequence_construct},
    {"SequenceEmpty", sequence_construct},
    {"SequenceErase", sequence_erase},
    {"SequenceInsert", sequence_insert},
    {"SequenceLength", sequence_length}};

}  // namespace

std::optional<Result<>> compute_on_containers(const ComputeCall& call) {
  const Node& node = call.node;
  const auto give = [&](const Tensor& result) { std::ranges::fill(call.outputs, result); };
  // ONNX Runtime had its own Optional operators before ONNX did.
  if (node.domain.empty() || node.domain == "com.microsoft") {
    for (const auto& [op, kernel] : container_kernels) {
      if (node.op == op) return kernel(call).transform(give);
    }
  }
  const Tensor* first = given(call, 0);
  if (first == nullptr || !is_container(first->dtype())) return std::nullopt;
  if (node.is("Identity") || (node.is("SequenceMap") && first->size() == 0)) {
    give(*first);
    return Result<>();
  }
  if (node.is("ConcatFromSequence") && first->size() == 0)
    return Result<>(fail(Status::invalid_input, "the sequence is empty"));
  return std::nullopt;
}

}  // namespace fakenpu
