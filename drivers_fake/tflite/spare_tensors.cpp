#include "drivers_fake/tflite/spare_tensors.h"

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

#include "drivers_fake/tflite/host.h"

namespace fakenpu::tflite {
namespace {

constexpr int tensors_per_block = 48;
constexpr int tensors_per_kernel_max = 16;
constexpr char spare_block_name[] = "fakenpu spare";  // of the first tensor of a block that no step has

}  // namespace

SpareTensors::~SpareTensors() {
  for (const int first : blocks_) {
    for (abi::Tensor& tensor : std::span(context_.tensors + first, tensors_per_block)) {
      if (tensor.memory == abi::Memory::dynamic || tensor.memory == abi::Memory::folded) std::free(tensor.data);
      std::free(tensor.dims);
      tensor = {};
    }
    context_.tensors[first].name = spare_block_name;
  }
}

int SpareTensors::take() {
  reserve(1);
  return next_++;
}

void SpareTensors::reserve(int count) {
  if (end_ - next_ >= count) return;
  const std::span tensors(context_.tensors, context_.tensor_count);
  const auto spare = std::ranges::find(tensors, &spare_block_name[0], &abi::Tensor::name);
  int first = static_cast<int>(spare - tensors.begin());
  if (spare == tensors.end()) check(context_.add_tensors(&context_, tensors_per_block, &first), "add tensors");
  blocks_.push_back(first);
  context_.tensors[first].name = nullptr;
  next_ = first;
  end_ = first + tensors_per_block;
}

thread_local SpareTensors::Loan* SpareTensors::Loan::current_ = nullptr;

SpareTensors::Loan::Loan(SpareTensors& spares) : spares_(spares), interpreters_(spares.context_.add_tensors) {
  spares.reserve(tensors_per_kernel_max);
  spares.context_.add_tensors = add_tensors;
  current_ = this;
}

SpareTensors::Loan::~Loan() { spares_.context_.add_tensors = interpreters_; }

abi::Status SpareTensors::Loan::add_tensors(abi::Context* context, int count, int* first) noexcept {
  SpareTensors& spares = current_->spares_;
  if (count < 0 || count > spares.end_ - spares.next_) return current_->interpreters_(context, count, first);
  if (first != nullptr) *first = spares.next_;
  spares.next_ += count;
  return abi::Status::ok;
}

}  // namespace fakenpu::tflite
