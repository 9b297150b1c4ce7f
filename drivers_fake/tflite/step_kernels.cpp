#include "drivers_fake/tflite/step_kernels.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <ranges>

#include "sim/base/fail.h"
#include "sim/graph/walk.h"

namespace fakenpu::tflite {

StepKernels::Kernel::~Kernel() {
  if (code.free != nullptr && node.state != nullptr) code.free(&context, node.state);
  std::free(node.temporaries);
}

StepKernels::Borrowed::~Borrowed() {
  for (const int tensor : tensors) context.tensors[tensor].data = nullptr;
}

StepKernels::StepKernels(abi::Context& context, const Subgraph& subgraph, const Step& step)
    : context_(context), subgraph_(subgraph), step_(step), spares_(context), borrowed_{context, {}} {
  for (const auto* values : {&step.inputs, &step.constants}) {
    for (const ValueId value : *values) borrowed_.tensors.push_back(copy_of(value));
  }
  for (const NodeId node : step.nodes) add_kernel(node);
}

int StepKernels::copy_of(ValueId value) {
  if (const auto known = copies_.find(value); known != copies_.end()) return known->second.index;
  const int index = spares_.take();
  const abi::Tensor& original = context_.tensors[value.index()];
  context_.tensors[index] = {.type = original.type,
                             .dims = make_ints(shape_of(original)).release(),
                             .scale = original.scale,
                             .zero_point = original.zero_point,
                             .memory = abi::Memory::arena,
                             .bytes = original.bytes,
                             .quantisation = original.quantisation,
                             .declared_dims = original.declared_dims};
  copies_[value].index = index;
  return index;
}

void StepKernels::add_kernel(NodeId id) {
  const auto with_copies = [&](const abi::Ints& tensors, const ValueIds& values) {
    OwnedInts copies = make_ints(tensors.items());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i]) copies->items()[i] = copy_of(values[i]);
    }
    return copies;
  };
  Kernel& kernel = kernels_.try_emplace(id, context_, subgraph_.origins[id]).first->second;
  abi::Node& node = kernel.node;
  node.state = node.temporaries = nullptr;  // the interpreter's, which must not be freed if what follows throws
  node.temporaries = make_ints(std::span<int>()).release();
  kernel.inputs = with_copies(*node.inputs, subgraph_.program.model.nodes[id].inputs);
  kernel.outputs = with_copies(*node.outputs, subgraph_.program.model.nodes[id].outputs);
  node.inputs = kernel.inputs.get();
  node.outputs = kernel.outputs.get();
  if (kernel.code.init == nullptr) return;
  const SpareTensors::Loan loan(spares_);
  const void* options = node.custom_options != nullptr ? node.custom_options : node.builtin_options;
  node.state = kernel.code.init(&context_, static_cast<const char*>(options), node.custom_options_size);
}

// Kernels read constants while they are prepared, and take other paths for them.
void StepKernels::follow_original(ValueId value) {
  const abi::Tensor& original = context_.tensors[value.index()];
  const int index = copies_.at(value).index;
  abi::Tensor& copy = context_.tensors[index];
  std::free(std::exchange(copy.dims, make_ints(shape_of(original)).release()));
  // While IF and WHILE prepare a subgraph, they say that its inputs have no bytes.
  copy.bytes = byte_size(dtype_of(original), shape_of(original)).value_or(original.bytes);
  copy.memory = is_constant(original) ? original.memory : abi::Memory::arena;
  copy.data = is_constant(original) ? original.data : nullptr;
  give_memory(index);
}

Result<> StepKernels::prepare() {
  for (const auto* values : {&step_.inputs, &step_.constants}) {
    for (const ValueId value : *values) follow_original(value);
  }
  bool has_shapes = true;
  for (const NodeId id : step_.nodes) {
    Kernel& kernel = kernels_.at(id);
    kernel.is_prepared = has_shapes;
    if (has_shapes) {
      const Result<bool> known = prepare(kernel);
      if (!known)
        return fail(known.error().status, "{}: {}", describe(subgraph_.program.model, id), known.error().message);
      has_shapes = *known;
    }
    for (const ValueId output : subgraph_.program.model.nodes[id].outputs) {
      if (output) copies_.at(output).has_shape = has_shapes;
    }
  }
  return {};
}

Result<bool> StepKernels::prepare(Kernel& kernel) {
  const auto written = [&] {
    std::vector<int> tensors(std::from_range, kernel.node.outputs->items());
    tensors.append_range(kernel.node.temporaries->items());
    std::erase(tensors, abi::omitted_tensor);
    return tensors;
  };
  // A kernel may move a tensor to the heap, and must not take our memory for the heap's.
  for (const int index : written()) {
    abi::Tensor& tensor = context_.tensors[index];
    if (tensor.memory != abi::Memory::custom || !storage_.contains(index)) continue;
    tensor.memory = abi::Memory::arena;
    tensor.data = nullptr;
  }
  abi::Status status = abi::Status::ok;
  if (kernel.code.prepare != nullptr) {
    const SpareTensors::Loan loan(spares_);
    status = kernel.code.prepare(&context_, &kernel.node);
  }
  if (status != abi::Status::ok && status != abi::Status::output_shape_not_known)
    return fail(Status::invalid_input, "the interpreter's kernel refuses it");
  for (const int index : written()) give_memory(index);
  return status == abi::Status::ok && std::ranges::none_of(kernel.node.outputs->items(), [&](int index) {
           return index != abi::omitted_tensor && context_.tensors[index].memory == abi::Memory::dynamic;
         });
}

// What the memory planner would do. Memory of the same size is kept, since kernels fill some tensors only once.
void StepKernels::give_memory(int index) {
  abi::Tensor& tensor = context_.tensors[index];
  if (tensor.memory != abi::Memory::arena && tensor.memory != abi::Memory::persistent) return;
  Storage& storage = storage_[index];
  if (!storage.data || storage.bytes != tensor.bytes) {
    // The arena's alignment, on which the order of some sums depends. Vector kernels may read past the end.
    constexpr std::size_t alignment = 64;
    storage.data.reset(std::aligned_alloc(alignment, (tensor.bytes / alignment + 2) * alignment));
    if (!storage.data) throw std::bad_alloc();
    storage.bytes = tensor.bytes;
  }
  tensor.memory = abi::Memory::custom;
  tensor.data = storage.data.get();
}

const abi::Tensor* StepKernels::prepared(ValueId value) const {
  const Copy& copy = copies_.at(value);
  return copy.has_shape ? &context_.tensors[copy.index] : nullptr;
}

Result<> StepKernels::compute(NodeId node, const ComputeCall& call) {
  Kernel& kernel = kernels_.at(node);
  if (!kernel.results.empty()) {
    std::ranges::copy(kernel.results, call.outputs.begin());
    return {};
  }
  FAKENPU_TRY(run(kernel, call));
  kernel.results.assign_range(call.outputs);
  return {};
}

void StepKernels::forget_results() {
  for (Kernel& kernel : std::views::values(kernels_)) kernel.results.clear();
}

Result<> StepKernels::run(Kernel& kernel, const ComputeCall& call) {
  // The fake may have changed an operand since its node wrote it, as by rounding.
  for (std::size_t i = 0; i < call.node.inputs.size(); ++i) {
    if (call.inputs[i] == nullptr) continue;
    const int index = kernel.inputs->items()[i];
    abi::Tensor& copy = context_.tensors[index];
    const std::span<const std::byte> bytes = call.inputs[i]->bytes();
    if (is_constant(copy) && std::ranges::contains(borrowed_.tensors, index)) {
      copy.data = const_cast<std::byte*>(bytes.data());
    } else if (!bytes.empty()) {
      if (copy.data == nullptr || copy.bytes < bytes.size())
        return fail(Status::invalid_input, "input {} is larger than its kernel was prepared for", i);
      std::memcpy(copy.data, bytes.data(), bytes.size());
    }
  }
  if (!kernel.is_prepared) FAKENPU_TRY(prepare(kernel));
  if (kernel.code.invoke(&context_, &kernel.node) != abi::Status::ok)
    return fail(Status::invalid_input, "the interpreter's kernel failed");
  for (std::size_t i = 0; i < call.node.outputs.size(); ++i) {
    if (!call.node.outputs[i]) continue;
    const Tensor result = view_of(context_.tensors[kernel.outputs->items()[i]]);
    if (!result) return fail(Status::invalid_input, "the interpreter's kernel left output {} without data", i);
    call.outputs[i] = result.clone();
  }
  return {};
}

}  // namespace fakenpu::tflite
