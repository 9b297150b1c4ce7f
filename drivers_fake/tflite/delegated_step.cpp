#include "drivers_fake/tflite/delegated_step.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>

namespace fakenpu::tflite {
namespace {

Facts facts_of_shape(const abi::Tensor& tensor) {
  Facts facts{.dtype = dtype_of(tensor), .dims = Dims()};
  for (const std::int64_t size : shape_of(tensor)) facts.dims->push_back(Dim::fixed(size));
  return facts;
}

void move_to_heap(abi::Tensor& tensor, abi::Memory memory) {
  if (tensor.memory != abi::Memory::dynamic && tensor.memory != abi::Memory::folded) tensor.data = nullptr;
  tensor.memory = memory;
}

bool overlap(const abi::Tensor& a, const abi::Tensor& b) {
  const auto start = [](const abi::Tensor& tensor) { return reinterpret_cast<std::uintptr_t>(tensor.data); };
  return a.data != nullptr && b.data != nullptr &&
         std::max(start(a), start(b)) < std::min(start(a) + a.bytes, start(b) + b.bytes);
}

}  // namespace

DelegatedStep::DelegatedStep(abi::Context& context, std::shared_ptr<Device> device, std::shared_ptr<Offer> offer,
                             const abi::Partition& partition)
    : context_(context),
      device_(std::move(device)),
      offer_(std::move(offer)),
      is_dead_code_(partition.outputs->size == 0),
      step_(step_of(offer_->subgraph, partition)),
      compiled_(device_->compile(*offer_, step_)),
      kernels_(context, offer_->subgraph, step_) {}

void DelegatedStep::prepare() {
  boundary_.clear();
  if (const Result<> prepared = kernels_.prepare(); !prepared) device_->give_up(prepared.error(), compiled_.number);
  std::vector<Facts> boundary;
  for (const ValueId input : step_.inputs) boundary.push_back(facts_of_shape(tensor(input)));
  for (const ValueId output : step_.outputs) {
    const abi::Tensor* result = kernels_.prepared(output);
    boundary.push_back(result != nullptr ? facts_of_shape(*result) : Facts{.dtype = dtype_of(tensor(output))});
    if (!is_dead_code_) prepare_output(output);
  }
  boundary_ = std::move(boundary);
}

// An output stays as constant, or as dynamic, as the CPU would make it. So later nodes take the same paths.
void DelegatedStep::prepare_output(ValueId value) {
  abi::Tensor& output = tensor(value);
  const abi::Tensor* result = kernels_.prepared(value);
  if (result == nullptr && device_->needs_fixed_shapes()) {
    const std::string cause =
        fmt::format("the shape of \"{}\" depends on values, but the device is static", name(value));
    device_->give_up({Status::out_of_bounds, cause}, compiled_.number);
  }
  if (result == nullptr) return move_to_heap(output, abi::Memory::dynamic);
  const bool is_folded = result->memory == abi::Memory::folded;
  if (is_folded || output.memory == abi::Memory::folded)
    move_to_heap(output, is_folded ? abi::Memory::folded : abi::Memory::dynamic);
  check(context_.resize_tensor(&context_, &output, make_ints(shape_of(*result)).release()), "resize an output");
  if (is_folded) deliver(view_of(*result), value);
}

// A real device reads its inputs while it writes its outputs.
void DelegatedStep::check_buffers() const {
  std::vector<ValueId> others = step_.inputs;
  for (const ValueId output : step_.outputs) {
    for (const ValueId other : others) {
      if (overlap(tensor(output), tensor(other)))
        device_->breach(fmt::format("shared memory: \"{}\" overlaps \"{}\"", name(output), name(other)));
    }
    others.push_back(output);
  }
}

void DelegatedStep::invoke() {
  if (boundary_.empty()) device_->breach("unprepared step: it is invoked though it was not prepared");
  if (!is_dead_code_) check_buffers();
  std::vector<Tensor> views;
  for (const ValueId input : step_.inputs) views.push_back(view_of(tensor(input)));
  std::vector<const Tensor*> inputs;
  for (const Tensor& view : views) inputs.push_back(&view);
  const std::vector<Tensor> results = device_->execute(*offer_, step_, compiled_, kernels_, boundary_, inputs);
  kernels_.forget_results();  // to free their memory
  for (std::size_t i = 0; i < results.size() && !is_dead_code_; ++i) deliver(results[i], step_.outputs[i]);
}

void DelegatedStep::deliver(const Tensor& result, ValueId value) {
  abi::Tensor& output = tensor(value);
  if (output.memory == abi::Memory::dynamic) {
    check(context_.resize_tensor(&context_, &output, make_ints(result.shape()).release()), "resize an output");
    // As in the arena. Python's `get_tensor` refuses an empty tensor that has memory.
    if (output.bytes == 0) std::free(std::exchange(output.data, nullptr));
  }
  Tensor buffer = view_of(output);
  if (!buffer || buffer.shape() != result.shape()) {
    device_->breach(fmt::format("wrong output: \"{}\" has {}, but was prepared as {}", name(value),
                                buffer ? "the shape " + to_string(buffer.shape()) : "no memory",
                                to_string(result.shape())));
  }
  std::ranges::copy(result.bytes(), buffer.writable_bytes().begin());
}

}  // namespace fakenpu::tflite
